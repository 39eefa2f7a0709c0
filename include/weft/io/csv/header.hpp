#pragma once

// Whether a row names the columns, as told by the rows of numbers below it.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "weft/io/csv/sample.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

using Row = std::vector<SampledRow>::const_iterator;

/// What a row is taken for. `either` is ambiguous, and the `header` option must settle it.
enum class Role : std::uint8_t { data, names, either };

/// The heuristics that tell a header from a row of data, given a sample of the table.
struct HeaderJudge {
  explicit HeaderJudge(const Sample& rows) : sample(rows), number_surplus(rows.size) {
    for (const SampledRow& row : sample.rows) {
      for (std::size_t i = 0; sample.is_data(row) && i < row.used; ++i) {
        const SampledCell& cell = row.cells[i];
        if (cell.kind != Kind::gap) number_surplus[i] += cell.kind == Kind::number ? 1 : -1;
        if (cell.kind != Kind::text && !cell.text.empty())
          numbers_end = std::max(numbers_end, i + 1);
      }
    }
  }

  [[nodiscard]] bool holds_numbers(std::size_t column) const { return number_surplus[column] >= 0; }

  /// A row's role, judged by its words and quotes. A row of bare numbers is data.
  [[nodiscard]] Role role_of(Row row) const {
    if (is_last(row) && row->has_number && row->has_text && sample.data_rows() == 1)
      return Role::either;
    if (is_quoted_unlike_next(row) || (numbers_end == 0 && row->has_text)) return Role::names;
    const int texts = count(*row, true, [](auto& c) { return c.is_text(); });
    const int named = count(*row, true, [](auto& c) { return c.is_word(); });
    // A lone cell such as `3d` above fractions is a name and no mistyped number. weft 0.3 saved
    // such a name without quotes.
    const bool names_floats =
        sample.used == 1 && !is_last(row) && row[1].has_number && count_integers(row[1]) == 0;
    const int typos = count(*row, true, [&](auto& c) {
      return c.is_text() && is_garbled(c.text) && (contains(c.text, '.') || !names_floats);
    });
    if (count(*row, true, [](auto& c) { return c.kind == Kind::number; }) > 0)
      return named > 0 ? Role::either : Role::data;
    if (named > 0) return typos == 1 && texts == 1 ? Role::either : Role::names;
    if (!has_label(*row)) return Role::data;
    const bool has_index =
        row->cells[0].is_quoted || first_column_counts(row, 0) || first_column_counts(row, 1);
    return row->cells[0].text.empty() && has_index ? Role::names : Role::either;
  }

  /// The role of a row that `role_of` took for data, judged by its numbers. pandas leaves a cell
  /// empty above row names, and names columns 0, 1, 2, whereas it writes every float with a mark.
  /// Beside a label or below a title, numbers such as years may be names too.
  [[nodiscard]] Role role_by_numbers(Row row, bool is_titled) const {
    if (is_last(row) || !row->has_number) return Role::data;
    const std::size_t first = row->cells[0].text.empty() ? 1 : 0;
    const bool is_above_floats =
        all_below(row, [&](auto& below) { return count_integers(below) == 0; });
    bool is_numbered = first == 1 || is_above_floats;
    for (std::size_t i = first; i < row->used && is_numbered; ++i)
      is_numbered = row->cells[i].text == std::to_string(i - first);
    if (first == 1 && (!holds_numbers(0) || first_column_counts(row, 0))) return Role::names;
    if (is_numbered) return row->used < 3 ? Role::either : Role::names;

    if (count_booleans(*row) > 0 && count_booleans(row[1]) == 0 && row[1].has_number)
      return Role::either;
    const std::vector<double> own = values_of(*row);
    const bool are_whole = std::cmp_equal(count_integers(*row), own.size());
    const bool rises =
        std::adjacent_find(own.begin(), own.end(), std::greater_equal{}) == own.end();
    const bool is_unlike = are_whole && ((are_years(own) && !are_years(values_of(row[1]))) ||
                                         (own.size() > 1 && is_above_floats));
    if (has_label(*row)) return is_unlike || (own.size() > 1 && rises) ? Role::either : Role::data;
    return is_unlike && is_titled ? Role::either : Role::data;
  }

  /// Whether `row` is a header that is one cell short. R's write.table puts no name above its row
  /// names, which are text or count from 1.
  [[nodiscard]] bool lacks_name_for_row_names(Row row) const {
    if (row[1].follows_blank_line || row->has_number || row->used + 1 != sample.used ||
        row->cells.size() != row->used || (row->used == 1 && !row->cells[0].is_quoted))
      return false;
    const bool is_spaced = sample.separator == ' ' || sample.separator == '\t';
    return !holds_numbers(0) || (is_spaced && first_column_counts(row, 1)) ||
           all_below(row, [](auto& below) {
             return below.cells[0].is_quoted && is_bare_integer(below.cells[0].text);
           });
  }

  /// Whether the first column has text or whole numbers, as row names are.
  [[nodiscard]] bool has_labels(Row header) const {
    return !holds_numbers(0) || all_below(header, [](auto& row) {
      return row.cells[0].kind != Kind::number || is_bare_integer(row.cells[0].text);
    });
  }

  const Sample& sample;
  /// For each column, how many more numbers than texts the rows of data have.
  std::vector<int> number_surplus;
  /// One past the last column that has a number, or a word for a gap.
  std::size_t numbers_end = 0;

 private:
  template <class Test>
  [[nodiscard]] bool all_below(Row row, Test test) const {
    return std::all_of(row + 1, sample.rows.end(),
                       [&](auto& below) { return !sample.is_data(below) || test(below); });
  }

  [[nodiscard]] bool is_last(Row row) const { return row + 1 == sample.rows.end(); }

  /// How many of a row's filled cells pass `test`, among the columns of numbers or among the
  /// others.
  template <class Test>
  [[nodiscard]] int count(const SampledRow& row, bool among_numbers, Test test) const {
    int found = 0;
    for (std::size_t i = 0; i < std::min(row.used, sample.size); ++i) {
      if (holds_numbers(i) == among_numbers && !row.cells[i].text.empty() && test(row.cells[i]))
        ++found;
    }
    return found;
  }

  [[nodiscard]] int count_integers(const SampledRow& row) const {
    return count(row, true, [](auto& c) { return is_bare_integer(c.text); });
  }

  [[nodiscard]] int count_booleans(const SampledRow& row) const {
    return count(row, true,
                 [](auto& c) { return contains("tTfF", c.text[0]) && c.kind == Kind::number; });
  }

  static bool are_years(const std::vector<double>& xs) {
    return std::all_of(xs.begin(), xs.end(), [](double x) { return x >= 1800 && x <= 2100; });
  }

  [[nodiscard]] bool has_label(const SampledRow& row) const {
    return count(row, false, [](auto& c) { return c.is_word(); }) > 0;
  }

  [[nodiscard]] std::vector<double> values_of(const SampledRow& row) const {
    std::vector<double> values;
    for (std::size_t i = 0; i < std::min(row.used, sample.size); ++i) {
      if (!holds_numbers(i) || row.cells[i].kind != Kind::number) continue;
      const std::string_view text = row.cells[i].text;
      read_number(text, {is_number(text, '.') ? '.' : ','}, values.emplace_back());
    }
    return values;
  }

  [[nodiscard]] bool is_quoted_unlike_next(Row row) const {
    if (is_last(row) || row->cells.size() != row[1].cells.size()) return false;
    bool differs = false;
    for (std::size_t i = 0; i < row->cells.size(); ++i) {
      const SampledCell& cell = row->cells[i];
      const SampledCell& below = row[1].cells[i];
      if (!cell.is_quoted) return false;
      // A number with a comma may have needed its quotes.
      differs |= !cell.text.empty() && !(cell.kind == Kind::number && contains(cell.text, ',')) &&
                 !below.is_quoted && !below.text.empty() && below.kind != Kind::text;
    }
    return differs;
  }

  /// Whether the first column below `header` counts up by one from `from`, as an index does.
  [[nodiscard]] bool first_column_counts(Row header, std::int64_t from) const {
    const auto counts = [&](auto& row) { return row.cells[0].text == std::to_string(from++); };
    return sample.rows.end() - header > 2 && all_below(header, counts);
  }
};

}  // namespace weft::detail::csv::inline WEFT_ISA
