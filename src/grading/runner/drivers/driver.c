// The main program for C and C++ solutions. It is valid in both languages.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C"
#endif
    int
    streetgrid_solve(int** rows, int row_count, int* column_counts);

enum { kInputDescriptor = 3, kOutputDescriptor = 4, kStackBytes = 256 << 20 };

static void* Allocate(size_t byte_count) {
  void* memory = malloc(byte_count);
  if (memory == NULL) abort();
  return memory;
}

// Parses the grid in `line` and returns the solution's answer. `line` has `length` characters: rows
// of digits, each followed by a space or a newline.
static int SolveLine(const char* line, size_t length) {
  int column_count = 0;
  while (line[column_count] > ' ') column_count++;
  int row_count = (int)(length / (column_count + 1));

  // Each row is allocated separately, as on LeetCode. The solution may overwrite the row pointers,
  // so the second half of `rows` keeps a copy of them for `free`.
  int** rows = (int**)Allocate(2 * row_count * sizeof(int*));
  int* column_counts = (int*)Allocate(row_count * sizeof(int));
  for (int row = 0; row < row_count; row++) {
    rows[row] = rows[row_count + row] = (int*)Allocate(column_count * sizeof(int));
    column_counts[row] = column_count;
    for (int column = 0; column < column_count; column++) {
      rows[row][column] = line[row * (column_count + 1) + column] - '0';
    }
  }
  int answer = streetgrid_solve(rows, row_count, column_counts);
  for (int row = 0; row < row_count; row++) free(rows[row_count + row]);
  free(rows);
  free(column_counts);
  return answer;
}

static void* AnswerGrids(void* unused) {
  (void)unused;
  FILE* input = fdopen(kInputDescriptor, "r");
  FILE* output = fdopen(kOutputDescriptor, "w");
  char* line = NULL;
  size_t capacity = 0;
  fputs("ready\n", output);
  fflush(output);
  for (ssize_t length; (length = getdelim(&line, &capacity, '\n', input)) > 0;) {
    fputs(SolveLine(line, (size_t)length) ? "true\n" : "false\n", output);
    fflush(output);
  }
  _Exit(0);
}

// Calls the solution on a new thread, because the main thread's stack size depends on the host's
// `ulimit -s`.
int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  if (pthread_create(&thread, &attributes, AnswerGrids, NULL) != 0) AnswerGrids(NULL);
  return pthread_join(thread, NULL);
}
