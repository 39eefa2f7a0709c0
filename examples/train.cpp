// Trains a small neural network to predict one column of a CSV file from the others, and measures
// it on rows that it has not seen. The loss is ordinary tensor code, which weft differentiates.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <weft/grad.hpp>
#include <weft/weft.hpp>

#include "arguments.hpp"
#include "train_table.hpp"

namespace {

using Floats = weft::Tensor<float>;
using Indices = weft::Tensor<std::int64_t>;

/// The weight and the bias of the hidden layer, and then those of the output layer.
using Network = std::array<Floats, 4>;

constexpr const char* usage =
    "usage: train table.csv [--label NAME] [--epochs 20] [--hidden 64] [--batch 32] [--rate "
    "0.003]\n"
    "                       [--seed 0]\n"
    "The labels are words or numbers in the last column, or in the one that --label names or\n"
    "numbers from 0. A fifth of the rows is held out, to measure the accuracy.\n";

struct Settings {
  std::int64_t epochs;
  std::int64_t hidden;
  std::int64_t batch;
  double rate;
};

struct Samples {
  Floats features;
  Indices labels;
};

/// He's initialisation, which keeps the scale of the activations from layer to layer.
Network new_network(weft::Philox& random, std::int64_t features, std::int64_t hidden,
                    std::int64_t classes) {
  const auto weight = [&](std::int64_t outputs, std::int64_t inputs) {
    return weft::normal<float>(random, {outputs, inputs}, 0,
                               std::sqrt(2 / static_cast<double>(inputs)));
  };
  return {weight(hidden, features), weft::zeros<float>({hidden}), weight(classes, hidden),
          weft::zeros<float>({classes})};
}

Floats logits(const Network& network, const Floats& features) {
  const auto& [w1, b1, w2, b2] = network;
  return weft::nn::linear(weft::nn::relu(weft::nn::linear(features, w1, b1)), w2, b2);
}

double percent_true(const weft::Tensor<bool>& mask) {
  return 100 * mean<double>(mask).item();
}

double accuracy(const Network& network, const Samples& samples) {
  return percent_true(argmax(logits(network, samples.features), 1) == samples.labels);
}

/// Takes a step of Adam for each mini-batch of the shuffled samples, and returns the mean loss.
double train_epoch(Network& network, weft::AdamState<Network>& state, const Samples& samples,
                   const Settings& settings, weft::Philox& random) {
  const std::int64_t count = samples.labels.size();
  const Indices order = permutation(random, count);
  double total = 0;
  for (std::int64_t first = 0; first < count; first += settings.batch) {
    const Indices rows = order.narrow(0, first, std::min(settings.batch, count - first));
    const Samples batch{take(samples.features, 0, rows), take(samples.labels, 0, rows)};
    const auto loss = [&](const Network& candidate) {
      return weft::nn::cross_entropy(logits(candidate, batch.features), batch.labels);
    };
    const auto [value, gradients] = weft::value_and_grad(loss, network);
    weft::adam_step(network, gradients, state, {.learning_rate = settings.rate});
    total += static_cast<double>(value.item()) * static_cast<double>(rows.size());
  }
  return total / static_cast<double>(count);
}

/// Shuffles the rows into those to train on and those held out. Only the former set the features'
/// means and deviations, so that nothing of the latter leaks into the training.
std::array<Samples, 2> split_and_standardize(const example::LabelledTable& table,
                                             weft::Philox& random) {
  const std::int64_t count = table.labels.size();
  const Indices order = permutation(random, count);
  const Indices held_out = order[weft::Slice({}, count / 5)];
  const Indices training = order[weft::Slice(count / 5, {})];
  const auto seen = take(table.features, 0, training);
  const auto centre = mean(seen, 0);
  const auto scale = where(max(seen, 0) > min(seen, 0), stddev(seen, 0), 1.0);
  const auto pick = [&](const Indices& rows) {
    return Samples{cast<float>((take(table.features, 0, rows) - centre) / scale),
                   take(table.labels, 0, rows)};
  };
  return {pick(training), pick(held_out)};
}

void train(const example::LabelledTable& table, const Settings& settings, weft::Philox random) {
  const auto [training, held_out] = split_and_standardize(table, random);
  const std::int64_t features = table.features.size(1);
  std::cout << "Predicting the " << table.classes << " classes of " << table.label_column
            << " from " << features << (features == 1 ? " feature" : " features") << ", with "
            << training.labels.size() << " rows to train on and " << held_out.labels.size()
            << " held out.\nepoch      loss  training  held out\n"
            << std::fixed;

  Network network = new_network(random, features, settings.hidden, table.classes);
  weft::AdamState state(network);
  const auto began = std::chrono::steady_clock::now();
  for (std::int64_t epoch = 1; epoch <= settings.epochs; ++epoch) {
    const double loss = train_epoch(network, state, training, settings, random);
    if (!std::isfinite(loss)) throw std::runtime_error("the loss has blown up; try a lower --rate");
    std::cout << std::setw(5) << epoch << std::setprecision(4) << std::setw(10) << loss
              << std::setprecision(1) << std::setw(9) << accuracy(network, training) << '%'
              << std::setw(9) << accuracy(network, held_out) << "%\n"
              << std::flush;
  }
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - began;
  std::cout << "Held-out accuracy: " << accuracy(network, held_out) << "%, against "
            << percent_true(held_out.labels == argmax(bincount(training.labels)))
            << "% for always guessing the commonest class. Training took " << time.count()
            << " ms.\n";
}

Settings settings_from(const example::Arguments& arguments) {
  const auto positive = [&](const std::string& flag) {
    const std::int64_t number = example::whole_number(arguments.options.at(flag));
    if (number == 0) throw std::runtime_error(flag + " must be at least 1");
    return number;
  };
  constexpr std::int64_t most_hidden = 65536;
  Settings settings{positive("--epochs"), positive("--hidden"), positive("--batch"), 0};
  if (settings.hidden > most_hidden)
    throw std::runtime_error("--hidden must be at most " + std::to_string(most_hidden));
  std::istringstream rate(arguments.options.at("--rate"));
  if (!(rate >> settings.rate) || !rate.eof() || settings.rate <= 0)
    throw std::runtime_error("--rate needs a positive number, not '" + rate.str() + "'");
  return settings;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> words(argv + 1, argv + argc);
  const weft::CsvOptions csv = example::take_csv_flags(words);
  const example::Arguments arguments(words, {{"--label", ""},
                                             {"--epochs", "20"},
                                             {"--hidden", "64"},
                                             {"--batch", "32"},
                                             {"--rate", "0.003"},
                                             {"--seed", "0"}});
  if (arguments.wants_help || arguments.words.size() != 1) {
    std::cout << usage << example::csv_usage << '\n';
    return arguments.wants_help ? 0 : 2;
  }
  const Settings settings = settings_from(arguments);
  const std::int64_t seed = example::whole_number(arguments.options.at("--seed"));
  const std::string& name = arguments.options.at("--label");
  const weft::CsvColumn label = name.empty() ? weft::CsvColumn(-1) : example::column_named(name);
  train(example::load_labelled(arguments.words[0], csv, label), settings,
        weft::Philox(static_cast<std::uint64_t>(seed)));
} catch (const weft::IoError& error) {
  std::cerr << "train: " << example::with_flags(error.what()) << '\n';
  if (std::string(error.what()).find("skip_text") != std::string::npos)
    std::cerr << "  --label NAME              names the column of labels, if it is not the last\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << "train: " << error.what() << '\n';
  return 1;
}
