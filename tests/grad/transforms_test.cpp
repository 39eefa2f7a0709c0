#include <array>
#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <tuple>

#include "grad/differences.hpp"
#include "grad/elsewhere.hpp"

namespace weft::test::differences {

inline Doubles cubes(const Doubles& t) {
  return sum(t * t * t);
}

TEST_CASE("A gradient has the form of the arguments") {
  const Doubles a{1, 2};
  const Tensor<float> b{3};
  const auto [value, both] =
      value_and_grad([](const auto& x, const auto& y) { return cubes(x * cast<double>(y)); }, a, b);
  CHECK(near(value, full<double>({}, 243), 0));
  CHECK(near(std::get<0>(both), Doubles{81, 324}, 0));
  CHECK(near(std::get<1>(both), Tensor<float>{243}, 0));

  using Layers = std::map<std::string, std::pair<Doubles, Point>>;
  const Layers layers{{"used", {a, {a, zeros<double>({0})}}}, {"unused", {a, {}}}};
  const Layers gradients =
      grad([](const Layers& all) { return cubes(all.at("used").second[0]); }, layers);
  CHECK(near(gradients.at("used").second[0], Doubles{3, 12}, 0));
  CHECK(gradients.at("used").second[1].shape() == Shape{0});
  CHECK(near(gradients.at("unused").first, Doubles{0, 0}, 0));
  CHECK(near(grad(cubes, a.view()), Doubles{3, 12}, 0));
  CHECK(grad([](const Doubles& x) { return sum(x); }, a).is_contiguous());
}

TEST_CASE("What a function captures is constant, even if it is also the argument") {
  const Doubles a{1, 2};
  CHECK(near(grad([&](const Doubles& x) { return sum(x * a); }, a), a, 0));
  CHECK(near(grad([&](const Doubles& /*x*/) { return sum(a); }, a), Doubles{0, 0}, 0));
  CHECK(near(grad([](const Doubles& x) { return sum(x * stop_gradient(x)); }, a), a, 0));

  // The memory behind a view may change before the backward pass.
  Doubles staging{5, 7};
  const auto through_view = [&](const Doubles& x) {
    const auto window = staging.mutable_view();
    const Doubles product = x * window;
    window.fill(0);
    return sum(product);
  };
  CHECK(near(grad(through_view, a), Doubles{5, 7}, 0));

  Doubles argument{1, 2};
  const auto overwriting = [&](Doubles& x) {
    const Doubles product = x * x;
    argument.fill(9);
    x.at(0) = 7;
    return sum(product * x);
  };
  CHECK(near(grad(overwriting, argument), Doubles{14, 12}, 0));
  CHECK(near(argument, Doubles{9, 9}, 0));
}

TEST_CASE("A function may branch on values and print them, and what it leaves behind is constant") {
  Doubles left_behind;
  std::ostringstream log;
  const auto halved_until_small = [&](Doubles x) {
    while (any(x > 1)) x = x / 2;
    log << x << argmax(x).item() << stop_gradient(x)(0);
    left_behind = exp(x);
    return sum(x);
  };
  CHECK(near(grad(halved_until_small, Doubles{1, 3}), Doubles{0.25, 0.25}, 0));
  CHECK(log.str() == "[0.25, 0.75]10.25");
  CHECK(near(left_behind, exp(Doubles{0.25, 0.75}), 0));
  CHECK(near(grad([&](const Doubles& x) { return sum(x * left_behind); }, Doubles{1, 1}),
             left_behind, 0));
}

TEST_CASE("Ops whose results are not floats take differentiated tensors") {
  const auto counted = [](const Doubles& x) {
    Philox random(1);
    const auto counts = argsort(x) + searchsorted(x, x) + cast<i64>(isin(x, x)) + count_nonzero(x) +
                        nanargmax(x) + argwhere(x).size(0) + nonzero(x).size() +
                        cast<i64>(compare_along(x, {}, x, Compare::equal)) +
                        cast<i64>(bernoulli(random, x / x)) + categorical(random, x) * 0 +
                        linalg::matrix_rank(diag(x)) +
                        cast<i64>(allclose(x, x) && array_equal(x, x) ? isclose(x, x) : isnan(x));
    return sum(x * cast<double>(counts));
  };
  CHECK(near(grad(counted, Doubles{1, 2}), Doubles{12, 14}, 0));
}

TEST_CASE("A gradient is never silently lost") {
  const auto refused = [](FunctionRef<void(Doubles&)> use) {
    const auto f = [&](Doubles x) {
      use(x);
      return sum(x);
    };
    const std::string message = WEFT_ERROR(ValueError, grad(f, Doubles{1, 2}));
    return message.find("stop_gradient(t)") == std::string::npos
               ? message
               : message.substr(0, message.find(':'));
  };
#define WEFT_REFUSED(...) refused([](Doubles& x) { static_cast<void>(__VA_ARGS__); })
  CHECK(WEFT_REFUSED(sum(x).item()) == "item");
  CHECK(WEFT_REFUSED(x(0)) == "operator()");
  CHECK(WEFT_REFUSED(x.to_vector()) == "to_vector");
  CHECK(WEFT_REFUSED(x.data()) == "data");
  CHECK(WEFT_REFUSED(x.view()) == "view");
  CHECK(WEFT_REFUSED(x.mutable_view()) == "mutable_view");
  CHECK(WEFT_REFUSED(*x.to(Cpu{}).begin()) == "begin");
  CHECK(WEFT_REFUSED(map_elements([](double v) { return v; }, x.to(Cpu{}))) == "map_elements");
  CHECK(WEFT_REFUSED(map_along(x.to(Cpu{}), {}, x.to(Cpu{}), std::plus{})) == "map_along");
  CHECK(WEFT_REFUSED(for_each_tad(x.to(Cpu{}), 0, [](i64, auto) {})) == "for_each_tad");
  CHECK(WEFT_REFUSED(unique(x)) == "unique");
  CHECK(WEFT_REFUSED(unique_all(x)) == "unique_all");
  CHECK(WEFT_REFUSED(histogram(x)) == "histogram");
  CHECK(WEFT_REFUSED(quantile(stop_gradient(x), x / 2)) == "quantile");
  CHECK(WEFT_REFUSED(cast<float8_e4m3>(x)) == "cast");
  CHECK(WEFT_REFUSED(bitcast<float16>(cast<bfloat16>(x))) == "bitcast");
#undef WEFT_REFUSED

  Doubles out = zeros<double>({2});
  const auto window = out.mutable_view();
  CHECK(refused([&](Doubles& x) { x = weft::cat({x, window}); }) == "a list with views");
  CHECK(refused([&](Doubles& x) { window.assign(x); }) == "assign");
  CHECK(refused([&](Doubles& x) { window += x; }) == "operator+=");
  CHECK(refused([&](Doubles& x) { window.at(window == 0) = x; }) == "at");
  CHECK(refused([&](Doubles& x) { out.at(0) = x[1]; }) == "mutable_view");
  CHECK(refused([&](Doubles& x) {
          fuse_into(
              window, [](auto v) { return v; }, x);
        }) == "fuse_into");
  CHECK(refused([&](Doubles& x) {
          fuse_tads_into(
              window, 0, [](auto v) { return v - sum(v); }, x);
        }) == "fuse_tads_into");
  CHECK(near(grad([&](const Doubles& x) { return cubes(out = x); }, Doubles{1, 2}), Doubles{3, 12},
             0));
}

TEST_CASE("Another thread may not use a differentiated tensor, but may take its own gradients") {
  std::string message;
  Doubles theirs;
  const auto shared_out = [&](const Doubles& x) {
    std::thread([&] {
      message = WEFT_ERROR(ValueError, x + 1);
      theirs = grad(cubes, stop_gradient(x));
    }).join();
    return sum(x);
  };
  CHECK(near(grad(shared_out, Doubles{1, 2}), Doubles{1, 1}, 0));
  CHECK(message.starts_with("operator+: the tensor is being differentiated on another thread"));
  CHECK(near(theirs, Doubles{3, 12}, 0));
}

#if !defined(__CUDACC__)
TEST_CASE(
    "A file without grad.hpp uses the rules that others have compiled, or says what it lacks") {
  const Tensor<float16> a = ones<float16>({2});
  CHECK(near(
      grad([](const Doubles& x) { return sum(x * x - elsewhere::squares(x) * 2); }, Doubles{1, 2}),
      Doubles{-2, -4}, 0));
  CHECK(WEFT_ERROR(ValueError, grad(elsewhere::total, a)) ==
        "erfc: the tensor is differentiated, so the file that calls this op must include "
        "<weft/grad.hpp>");
}
#endif

TEST_CASE("An error leaves nothing differentiated") {
  Doubles left_behind;
  const auto failing = [&](const Doubles& x) {
    left_behind = x * 2;
    return x + zeros<double>({3});
  };
  CHECK(WEFT_ERROR(ShapeError, grad(failing, Doubles{1, 2})).starts_with("operator+: shapes"));
  CHECK(left_behind(1) == 4);
  CHECK(WEFT_ERROR(ShapeError, grad([](const Doubles& x) { return x; }, left_behind)) ==
        "grad: the result has shape [2], but needs one element; sum it, or call vjp");
}

TEST_CASE("Nested gradients keep their variables apart") {
  const Doubles a{2};
  const auto slope = [](const Doubles& x) {
    return grad([](const Doubles& t) { return cubes(t) * t; }, x);
  };
  CHECK(near(grad([&](const Doubles& x) { return grad(slope, x); }, a), Doubles{48}, 0));
  // The inner derivative of x + y by y is 1, whatever x is.
  const auto outer = [](const Doubles& x) {
    Doubles total = x;
    for (int i = 0; i < 3; ++i) total = total * grad([&](const Doubles& y) { return x + y; }, x);
    return total + value_and_grad([&](const Doubles& y) { return x * y; }, x).value;
  };
  CHECK(near(grad(outer, a), Doubles{5}, 0));
}

TEST_CASE("A pullback may be called again, and jacobian calls it for each element") {
  const Doubles a{1, 2};
  const auto [value, pullback] = vjp(
      [](const Doubles& x) {
        return std::array{x * x, x[0] * 3};
      },
      a);
  CHECK(near(value[0], Doubles{1, 4}, 0));
  CHECK(near(pullback({Doubles{1, 1}, zeros<double>({})}), Doubles{2, 4}, 0));
  CHECK(near(pullback({Doubles{0, 1}, ones<double>({})}), Doubles{3, 4}, 0));
  const auto& backward = pullback;
  CHECK(WEFT_ERROR(ShapeError, backward({a, a})) ==
        "vjp: the cotangent has shape [2], but the result has []");

  const auto [by_x, by_y] =
      jacobian([](const Doubles& x, const Doubles& y) { return x * x.flip(0) * y; }, a, Doubles{3});
  CHECK(near(by_x, Doubles{{6, 3}, {6, 3}}, 0));
  CHECK(near(by_y, Doubles{{2}, {2}}, 0));
  CHECK(near(jacobian([](const Doubles& x) { return grad(cubes, x); }, a), Doubles{{6, 0}, {0, 12}},
             0));
  CHECK(WEFT_SMOOTH(jacobian([](const Doubles& t) { return sin(t) * t.flip(0); }, x), a));
}

TEST_CASE("custom_gradient gives a rule to a function that reads elements") {
  const auto product = custom_gradient(
      [](const Doubles& x, const Doubles& y) {
        return by_hand([](double u, double v) { return std::exp(u * v); }, x, y);
      },
      [](const Doubles& g, const Doubles& result, const Doubles& x, const Doubles& y) {
        return std::tuple(g * result * y, g * result * x);
      });
  CHECK(WEFT_SMOOTH(product(x, y), drawn({3}), drawn({3})));

  const auto misshapen =
      custom_gradient(cubes, [](const Doubles& g, const Doubles&, const Doubles&) { return g; });
  CHECK(WEFT_ERROR(ShapeError, grad(misshapen, Doubles{1, 2})) ==
        "custom_gradient: the rule gives a gradient of shape [] for an argument of shape [2]");
}

TEST_CASE("checkpoint recomputes the same function") {
  const auto layer =
      checkpoint([random = Philox(4)](const Doubles& x, const Point& weights) mutable {
        return std::pair(nn::dropout(random, sin(x * weights[0])), x + 1);
      });
  CHECK(WEFT_SMOOTH(layer(layer(x, Point{y}).first, Point{y * 2}).first, drawn({9}), drawn({9})));

  Philox shared(4);
  const auto thinned = checkpoint([&](const Doubles& x) { return sum(nn::dropout(shared, x)); });
  CHECK(WEFT_ERROR(ValueError, grad(thinned, drawn({9})))
            .starts_with("checkpoint: the function drew other random numbers"));
  const auto capturing = [](const Doubles& x) {
    return checkpoint([x](const Doubles& t) { return sum(t * x); })(x);
  };
  CHECK(WEFT_ERROR(ValueError, grad(capturing, drawn({9}))) ==
        "checkpoint: the function captures a differentiated tensor; pass it as an argument");
}

/// Makes tensors whose memory is seen to be freed.
class Witness {
 public:
  Doubles make() {
    const auto owner = std::make_shared<Doubles>(ones<double>({4096}));
    alive_ = owner;
    return borrow(owner->view(), owner);
  }
  [[nodiscard]] bool is_kept() const { return !alive_.expired(); }

 private:
  std::weak_ptr<Doubles> alive_;
};

TEST_CASE("Only what the backward pass needs is kept, and only until then") {
  Witness added;
  Witness factor;
  Witness recomputed;
  Witness unread;
  const auto first = custom_gradient([](const Doubles& x) { return x; },
                                     [&](const Doubles& g, const Doubles&, const Doubles&) {
                                       CHECK(!factor.is_kept());
                                       return g;
                                     });
  const auto f = [&](const Doubles& x) {
    Doubles y = first(x) + added.make();
    y = y * factor.make();
    y = checkpoint([&](const Doubles& t) { return t * recomputed.make(); })(y);
    static_cast<void>(exp(y * unread.make()));
    y = -(y + 1);
    CHECK(!added.is_kept());
    CHECK(factor.is_kept());
    CHECK(!recomputed.is_kept());
    CHECK(!unread.is_kept());
    return sum(y);
  };
  CHECK(near(grad(f, ones<double>({4096})), full<double>({4096}, -1), 0));
}

}  // namespace weft::test::differences
