// The headers that LeetCode includes before a C or C++ solution.
#pragma once

#if STREETGRID_PRELUDE && defined(__cplusplus)
#include <bits/stdc++.h>
using namespace std;
#elif STREETGRID_PRELUDE
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#endif

#if STREETGRID_UTHASH
#include <uthash.h>
#endif
