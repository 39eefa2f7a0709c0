#define WEFT_TEST_MAIN
#include "support/catch.hpp"

#if defined(WEFT_COMPILED)
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "weft/cpu/compiled/dispatch.hpp"
#endif

int main(int argc, char** argv) {
#if defined(WEFT_COMPILED)
  // The variable is only a cap, so the tests would otherwise pass on a narrower set in its name.
  const char* const wanted = std::getenv("WEFT_INSTRUCTION_SET");
  if (wanted != nullptr &&
      std::string_view(wanted) != weft::detail::library::instruction_set_name()) {
    std::printf("Skipped: this CPU lacks %s\n", wanted);
    return weft::test::skipped_status;
  }
#endif
  return weft::test::exit_status(Catch::Session().run(argc, argv));
}
