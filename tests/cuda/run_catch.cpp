#define WEFT_TEST_MAIN
#include "support/catch.hpp"

int run_catch(int argc, char** argv) {
  return weft::test::exit_status(Catch::Session().run(argc, argv));
}
