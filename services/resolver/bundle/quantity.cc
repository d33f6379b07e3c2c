#include "services/resolver/bundle/quantity.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <re2/re2.h>

#include "libs/common/base/text.h"

namespace chandler::bundle {
namespace {

constexpr size_t kMaxQuantityBytes = 100;
constexpr int kSmallestExponent = -9;
constexpr int kLargestSuffixExponent = 18;
constexpr std::array<std::string_view, 10> kDecimalSuffixes = {"n", "u", "m", "",  "k",
                                                               "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> kBinarySuffixes = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

// digits * 10^exponent, exactly.
struct Decimal {
  std::string digits;
  int exponent = 0;

  void MultiplyAndAdd(int factor, int carry) {
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
      carry += (*digit - '0') * factor;
      *digit = static_cast<char>('0' + carry % 10);
      carry /= 10;
    }
    if (carry > 0) digits.insert(0, std::to_string(carry));
  }

  // Zero is left with no digits.
  void TrimZeros() {
    digits.erase(0, digits.find_first_not_of('0'));
    for (; digits.ends_with('0'); ++exponent) digits.pop_back();
  }

  // For a trimmed number that is not zero.
  void RoundUpToSmallestUnit() {
    if (exponent >= kSmallestExponent) return;
    digits.resize(std::max<ptrdiff_t>(0, std::ssize(digits) - (kSmallestExponent - exponent)));
    exponent = kSmallestExponent;
    MultiplyAndAdd(1, 1);
    TrimZeros();
  }
};

// For a whole number. Kubernetes caps binary quantities at the largest int64.
std::optional<std::string> WithBinarySuffix(const Decimal& number) {
  int64_t value =
      ParseInteger<int64_t>(number.digits + std::string(number.exponent, '0')).value_or(INT64_MAX);
  if (value < 1024) return std::nullopt;
  size_t suffix = 0;
  for (; value % 1024 == 0; value /= 1024) ++suffix;
  return fmt::format("{}{}", value, kBinarySuffixes[suffix]);
}

}  // namespace

std::optional<std::string> CanonicalQuantity(std::string_view text) {
  static const RE2 grammar(
      R"(\s*(?:\+|(-))?(\d*)(?:\.(\d*))?(?:[eE]\+?(-?\d{1,4})|([KMGTPE]i|[numkMGTPE]))?\s*)");
  std::string sign, whole, fraction, power, suffix;
  if (text.size() > kMaxQuantityBytes ||
      !RE2::FullMatch(text, grammar, &sign, &whole, &fraction, &power, &suffix) ||
      (whole.empty() && fraction.empty())) {
    return std::nullopt;
  }
  Decimal number = {whole + fraction,
                    ParseInteger<int>(power).value_or(0) - static_cast<int>(fraction.size())};
  const bool binary = suffix.ends_with('i');
  if (binary) {
    for (size_t i = 0; kBinarySuffixes[i] != suffix; ++i) number.MultiplyAndAdd(1024, 0);
  } else {
    number.exponent += kSmallestExponent + 3 * static_cast<int>(std::ranges::find(kDecimalSuffixes, suffix) -
                                                                kDecimalSuffixes.begin());
  }
  number.TrimZeros();
  if (number.digits.empty()) return "0";
  number.RoundUpToSmallestUnit();
  if (binary && number.exponent >= 0) {
    if (const std::optional<std::string> written = WithBinarySuffix(number)) return sign + *written;
  }
  for (; number.exponent % 3 != 0 || (power.empty() && number.exponent > kLargestSuffixExponent);
       --number.exponent) {
    number.digits += '0';
  }
  if (!power.empty() && number.exponent != 0)
    return fmt::format("{}{}e{}", sign, number.digits, number.exponent);
  return fmt::format("{}{}{}", sign, number.digits,
                     kDecimalSuffixes[(number.exponent - kSmallestExponent) / 3]);
}

}  // namespace chandler::bundle
