#include "support/numpy.hpp"

#if defined(WEFT_PYTHON)

#include <sys/stat.h>

#include <array>
#include <cstdio>
#include <fstream>
#include <memory>

#include "support/files.hpp"
#include "weft/io/npy.hpp"

namespace weft::test {
namespace {

/// One run of numpy_judge.py for all the questions, since importing NumPy is slow.
class NumpyJudge {
 public:
  NumpyJudge() {
    // OpenBLAS's idle threads spin, and starve the tests that run beside this one.
    const std::string command = "OPENBLAS_NUM_THREADS=1 '" WEFT_PYTHON "' '" WEFT_TESTS_DIR
                                "/support/numpy_judge.py' < '" +
                                pipe_ + "'";
    REQUIRE(mkfifo(pipe_.c_str(), S_IRWXU) == 0);
    answers_.reset(popen(command.c_str(), "r"));  // NOLINT(cert-env33-c)
    REQUIRE(answers_ != nullptr);
    questions_.open(pipe_);
  }

  Verdict ask(const std::string& expression, const std::vector<Elements>& tensors,
              double tolerance) {
    questions_ << expression << '\t' << tolerance;
    for (const Elements& elements : tensors) {
      // A new name each time: saving over a file waits for the disk.
      const std::string path = directory_ / (std::to_string(files_++) + ".npy");
      const AnyTensor& t = elements.tensor;
      save_npy(path, t.dtype() == DType::bfloat16 ? AnyTensor(widened(t)) : t);
      questions_ << '\t' << path;
    }
    questions_ << std::endl;
    std::array<char, 1024> line{};
    if (std::fgets(line.data(), line.size(), answers_.get()) == nullptr) return {"no answer"};
    return {line.front() == '\n' ? "" : line.data()};
  }

 private:
  static Tensor<float> widened(const AnyTensor& t) { return cast<float>(t.as<bfloat16>()); }

  struct Close {
    void operator()(std::FILE* program) const { pclose(program); }
  };

  ScratchDirectory directory_;
  std::string pipe_ = directory_ / "questions";
  // The questions close first, which ends the program.
  std::unique_ptr<std::FILE, Close> answers_;
  std::ofstream questions_;
  int files_ = 0;
};

}  // namespace

void check_numpy(const std::string& expression, const Elements& actual,
                 const std::vector<Elements>& inputs, double tolerance) {
  static NumpyJudge judge;
  std::vector<Elements> tensors{actual};
  tensors.insert(tensors.end(), inputs.begin(), inputs.end());
  INFO(expression);
  CHECK(judge.ask(expression, tensors, tolerance));
}

}  // namespace weft::test

#else

void weft::test::check_numpy(const std::string& /*expression*/, const Elements& /*actual*/,
                             const std::vector<Elements>& /*inputs*/, double /*tolerance*/) {
  skip("there is no NumPy 2 to compare with");
}

#endif
