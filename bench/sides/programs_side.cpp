// Whole programs, written op by op as they would be in NumPy. programs.py has their twins.

#include <weft/linalg.hpp>

#include "programs.hpp"

namespace bench {
namespace {

using Image = weft::Tensor<std::uint8_t>;
using weft::Slice;

Doubles wave(const Doubles& start) {
  const Slice inner(1, -1);
  const Slice before({}, -2);
  const Slice after(2, {});
  Doubles earlier = start;
  Doubles now = start;
  for (int step = 0; step < 20; ++step) {
    const Doubles around = now.slice({before, inner}) + now.slice({after, inner}) +
                           now.slice({inner, before}) + now.slice({inner, after});
    const Doubles next = 0.25 * around + now.slice({inner, inner}) - earlier.slice({inner, inner});
    earlier = slice_assign(std::move(earlier), {inner, inner}, next);
    std::swap(earlier, now);
  }
  return now;
}

Floats reaction(Floats u, Floats v) {
  const auto spread = [](const Floats& t) {
    return roll(t, 1, 0) + roll(t, -1, 0) + roll(t, 1, 1) + roll(t, -1, 1) - 4.F * t;
  };
  for (int step = 0; step < 30; ++step) {
    const Floats rate = u * v * v;
    u += 0.16F * spread(u) - rate + 0.035F * (1.F - u);
    v += 0.08F * spread(v) + rate - 0.1F * v;
  }
  return v;
}

Doubles tridiagonal(const Doubles& diagonal, const Doubles& right) {
  const auto column = [](const Doubles& t, std::int64_t j) { return t.slice({Slice(), j}); };
  Doubles pivots = diagonal;
  Doubles x = right;
  for (std::int64_t j = 1; j < x.size(1); ++j) {
    const Doubles factor = 1.0 / column(pivots, j - 1);
    pivots = slice_assign(std::move(pivots), {Slice(), j}, column(diagonal, j) - factor);
    const Doubles carried = column(x, j) + factor * column(x, j - 1);
    x = slice_assign(std::move(x), {Slice(), j}, carried);
  }
  return x / pivots;
}

Floats closest(const Floats& from, const Floats& to) {
  const Floats apart = from.unsqueeze(1) - to;
  return sqrt(min(sum(apart * apart, -1), 1));
}

Floats asian_option(const Floats& shocks) {
  const Floats prices = 100.F * exp(cumsum(0.04F * (shocks - 0.5F), 1));
  return maximum(mean(prices, 1) - 100.F, 0.F);
}

Doubles principal_axis(const Doubles& x) {
  const Doubles centred = x - 0.4;
  const Doubles scatter = matmul(centred.transpose(), centred);
  Doubles axis = weft::ones<double>({x.size(1)});
  for (int step = 0; step < 50; ++step) {
    axis = matmul(scatter, axis);
    axis /= norm(axis);
  }
  return axis;
}

Floats classifier(const Floats& x, const Indices& labels) {
  const Floats wanted = weft::one_hot<float>(labels, 10);
  Floats weights = weft::ones<float>({x.size(1), 10});
  for (int step = 0; step < 10; ++step) {
    weights -= 1e-5F * matmul(x.transpose(), softmax(matmul(x, weights)) - wanted);
  }
  return weights;
}

Image equalise(const Image& image) {
  const Indices below = cumsum(bincount(image.flatten(), 256));
  return take(cast<std::uint8_t>(below * 255 / image.size()), image);
}

Doubles group_means(const Indices& keys, const Doubles& values) {
  const auto groups = unique_all(keys);
  return bincount(groups.inverse, values) / cast<double>(groups.counts);
}

Doubles page_rank(const Indices& from, const Indices& to, std::int64_t pages) {
  const Doubles links = cast<double>(maximum(bincount(from, pages), 1));
  Doubles rank = weft::ones<double>({pages});
  for (int step = 0; step < 5; ++step) {
    rank = 0.15 + 0.85 * bincount(to, take(rank / links, from), pages);
  }
  return rank;
}

Floats skinning(const Floats& bones, const Indices& bone_of, const Floats& points) {
  return matmul(select(bones, 0, bone_of), points.unsqueeze(-1)).squeeze(-1) + points;
}

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  Programs programs(arguments);
  programs.add("wave", wave, doubles(Stream::x, {700, 700}));
  programs.add("reaction", reaction, floats(Stream::x, {400, 400}),
               floats(Stream::y, {400, 400}) / 4);
  programs.add("tridiagonal", tridiagonal, doubles(Stream::x, {300, 600}) + 3,
               doubles(Stream::y, {300, 600}));
  programs.add("closest", closest, floats(Stream::x, {1500, 3}), floats(Stream::y, {1000, 3}));
  programs.add("asian_option", asian_option, floats(Stream::x, {20000, 250}));
  programs.add("principal_axis", principal_axis, doubles(Stream::x, {6000, 300}));
  programs.add("classifier", classifier, floats(Stream::x, {20000, 64}),
               indices(Stream::k, 10, {20000}));
  programs.add("equalise", equalise, cast<std::uint8_t>(indices(Stream::img, 200, {2000, 2000})));
  programs.add(
      "despike", [](const Floats& signal) { return median(signal.unfold(0, 7, 1), 1); },
      floats(Stream::x, {500000}));
  programs.add("group_means", group_means, indices(Stream::k, 20000, {1000000}) * 7919,
               doubles(Stream::x, {1000000}));
  programs.add("page_rank", page_rank, indices(Stream::k, 50000, {1000000}),
               indices(Stream::l, 50000, {1000000}), 50000);
  programs.add("skinning", skinning, floats(Stream::x, {64, 3, 3}),
               indices(Stream::k, 64, {300000}), floats(Stream::y, {300000, 3}));
  programs.run();
}

}  // namespace bench
