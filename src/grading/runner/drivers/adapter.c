// Connects driver.c to a C solution. The build defines STREETGRID_SOURCE and STREETGRID_METHOD.
#include "streetgrid_prelude.h"

#define main streetgrid_unused_main
#include STREETGRID_SOURCE

// The solution's macros may redefine `int`.
#undef int

int streetgrid_solve(int** streetgrid_rows, int streetgrid_size, int* streetgrid_sizes) {
  // A call can declare a function implicitly. This reference is a compile error if the solution
  // does not declare the function.
  (void)STREETGRID_METHOD;
  return STREETGRID_METHOD(streetgrid_rows, streetgrid_size, streetgrid_sizes) != 0;
}
