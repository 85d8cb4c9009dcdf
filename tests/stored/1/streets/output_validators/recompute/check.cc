// The output validator. It recomputes the answer, so a wrong .ans file is a judge error.
#include <algorithm>
#include <cctype>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>

#include "streets.h"

constexpr int kAccept = 42, kReject = 43, kJudgeError = 1;

// The stream's only word, in lower case; empty if it has none or more than one.
static std::string OnlyWord(std::istream& in) {
  std::string word;
  char more = 0;
  if (!(in >> std::setw(16) >> word) || in >> more) return "";
  std::transform(word.begin(), word.end(), word.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  return word;
}

int main(int argc, char** argv) {
  if (argc < 4) return kJudgeError;
  std::ifstream input(argv[1]), jury(argv[2]);
  std::ofstream staff(std::string(argv[3]) + "/judgemessage.txt");
  const Grid grid = ReadGrid(input);
  if (!input) {
    staff << "cannot read the test's input\n";
    return kJudgeError;
  }
  const std::string truth = HasPath(grid) ? "true" : "false";
  if (OnlyWord(jury) != truth) {
    staff << "the jury's answer is wrong; it should be " << truth << '\n';
    return kJudgeError;
  }
  if (OnlyWord(std::cin) == truth) return kAccept;
  staff << "expected " << truth << " and nothing else\n";
  return kReject;
}
