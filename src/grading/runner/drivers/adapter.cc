// Connects driver.c to a C++ solution. The build defines STREETGRID_SOURCE and STREETGRID_METHOD.
#include <memory>
#include <vector>

#include "streetgrid_prelude.h"

using StreetgridGrid = std::vector<std::vector<int>>;
static bool StreetgridCall(StreetgridGrid& grid);

// This function is defined before the solution is included, because the solution's macros may
// redefine any name.
extern "C" int streetgrid_solve(int** rows, int row_count, int* column_counts) {
  StreetgridGrid grid;
  for (int row = 0; row < row_count; row++) {
    grid.emplace_back(rows[row], rows[row] + column_counts[row]);
  }
  return StreetgridCall(grid);
}

#define main StreetgridUnusedMain
#include STREETGRID_SOURCE

static bool StreetgridCall(StreetgridGrid& streetgrid_grid) {
  return STREETGRID_METHOD(streetgrid_grid);
}
