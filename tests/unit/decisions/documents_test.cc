#include "libs/common/json/documents.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "libs/common/json/reader.h"
#include "tests/support/base/matchers.h"

namespace chandler::json {
namespace {

using test::FailsWith;

// The documents as compact JSON, one after another.
std::string Reread(std::string_view bytes) {
  const absl::StatusOr<std::vector<Value>> documents = ParseDocuments(bytes);
  if (!documents.ok()) return std::string(Message(documents.status()));
  std::string text;
  for (const Value& document : *documents) text += Serialize(document);
  return text;
}

std::string Repeat(std::string_view text, size_t times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

TEST(DocumentsTest, ReadsFilesAsKubernetesDoes) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[y, Yes, ON, true, n, NO, off, False, yEs]",
       R"([true,true,true,true,false,false,false,false,"yEs"])"},
      {"{a: , b: ~, c: NULL, d: 'null', e: \"on\"}", R"({"a":null,"b":null,"c":null,"d":"null","e":"on"})"},
      {"[0644, 0o644, 0x1F, -0b101, 1_000, +7, 0]", "[420,420,31,-5,1000,7,0]"},
      {"[089, 1e3, 1.10, .5, -2.]", "[89,1000,1.1,0.5,-2]"},
      {"[12:30, 1.2.3, 2024-01-02, 12e4567, 0x, +]", R"(["12:30","1.2.3","2024-01-02","12e4567","0x","+"])"},
      {"[18446744073709551615, -9223372036854775808, 18446744073709551616]",
       "[18446744073709551615,-9223372036854775808,1.8446744073709552e+19]"},
      {"[!!str 5, !!int '5', !!binary aGk=, !mine 5]", R"(["5",5,"hi","5"])"},
      {"on: a\n010: b\n1.0: c", R"({"1":"c","8":"b","true":"a"})"},
      {"a: |\n  5\nb: 1\nb: 2", R"({"a":"5\n","b":2})"},
      {"a: &k key\n*k : &l [1]\nc: *l", R"({"a":"key","c":[1],"key":[1]})"},
      {"- &m {a: 1, b: 1}\n- {a: 2, <<: *m, b: 2}", R"([{"a":1,"b":1},{"a":1,"b":2}])"},
      {"<<: [{a: 1}, {}, {a: 2, b: 2}]\n'<<': 3", R"({"<<":3,"a":1,"b":2})"},
      {"a: {<<: []}\nb: {<<: {}}", R"({"a":{},"b":{}})"},
      {"", ""},
      {"# note\n---\n--- # note\na: 1\n---\n\n---\nb: 2\n---", R"({"a":1}{"b":2})"},
      {"\xEF\xBB\xBF"
       "a: |\r\n  x\r\n---\r\nb: 2\r\n",
       R"({"a":"x\n"}{"b":2})"},
      {std::string("\xFF\xFE"
                   "a\0:\0 \0"
                   "1\0",
                   10),
       R"({"a":1})"},
      {"\xEF\xBB\xBF {\"a\":0.3,\"a\":0.7}\r\n{\"b\":\"\\ud83d\\ude00\"}{}", "{\"a\":0.7}{\"b\":\"😀\"}{}"},
      {"{}{}{\"a\":-9223372036854776000}{} 5", R"({}{}{"a":-9.223372036854776e+18}{}5)"},
      {"{a: yes}", R"({"a":true})"},
      {"{\"a\":1}\n---\nb: 2", R"({"a":1}{"b":2})"},
      {"{\"a\":1} # note", R"({"a":1})"},
  };
  for (const auto& [input, want] : cases) EXPECT_EQ(Reread(input), want) << input;
}

TEST(SerializeTest, EscapesWhereverInATextTheyAreNeeded) {
  const std::vector<std::tuple<std::string, Escapes, std::string>> cases = {
      {"\"\\\n\x1f", Escapes::kRequired, R"(\"\\\n\u001f)"},
      {"<\x7f€", Escapes::kRequired, "<\x7f€"},
      {"<>&", Escapes::kHtml, R"(\u003c\u003e\u0026)"},
      {"\x7f\u0085\u2028\uffff", Escapes::kYamlSafe, R"(\u007f\u0085\u2028\uffff)"},
  };
  for (const auto& [text, escapes, want] : cases) {
    for (size_t place = 0; place <= 50; ++place) {
      const auto padded = [&](const std::string& middle) {
        return std::string(50, 'a').insert(place, middle);
      };
      EXPECT_EQ(Serialize(Value(padded(text)), {.escapes = escapes}), '"' + padded(want) + '"');
    }
  }
}

TEST(DocumentsTest, ErrorsGiveTheLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a: 1\nb: .inf", "line 2: JSON cannot hold"},
      {"a: 1\n~: 2", "line 2: a key cannot be"},
      {"a: 1\n[b]: 2", "line 2: a key cannot be"},
      {"a: 1\n<<: 2", "line 2: << needs a map"},
      {"a: 1\n<<: [{}, [{}]]", "line 2: << needs a map"},
      {"a: &x 1\n---\nb: *x", "line 3: no anchor \"x\""},
      {"a: &x [*x]", "line 1: no anchor"},
      {"a: 1\n--- {b: 2}", "line 2: invalid YAML: only a comment"},
      {"a: 1\n b: 2\n", "line 2: invalid YAML"},
      {Repeat("a: 1\n", 9000) + "b: \xFF", "line 9001: invalid YAML"},
      {"{\n\"a\": 1\n\"b\": 2}", "line 3: invalid JSON"},
      {"{}\n{}\n{\n\"a\": yes}", "line 4: invalid JSON"},
      {"{}\n{}\n{\"a\":\n", "line 3: invalid JSON"},
      {"{}\n{}\n}", "line 3: invalid JSON"},
      {"{}\n---\na: b: c", "line 3: invalid YAML"},
      {Repeat("{\"a\": \"some text\"}\n", 9000) + "{\"a\": \"\xFF\"}", "line 9001: invalid JSON"},
  };
  for (const auto& [input, want] : cases) EXPECT_THAT(ParseDocuments(input), FailsWith(want));
}

TEST(DocumentsTest, RefusesDeepNestingAndAliasBombs) {
  for (const std::string_view open : {"{\"a\":", "{a: "}) {
    const auto nested = [&](size_t depth) { return Repeat(open, depth) + "1" + Repeat("}", depth); };
    EXPECT_OK(ParseDocuments(nested(kMaxDepth)));
    EXPECT_THAT(ParseDocuments(nested(kMaxDepth + 1)), FailsWith("nested more than 512 deep"));
  }
  EXPECT_THAT(ParseDocuments(Repeat("[", 1'000'000)), FailsWith("nested more than"));
  const std::string half = Repeat("[", 300) + "{}" + Repeat("]", 300);
  EXPECT_THAT(ParseDocuments(fmt::format("a: &a {}\nb: {}", fmt::format(fmt::runtime(half), 1),
                                         fmt::format(fmt::runtime(half), "*a"))),
              FailsWith("nested more than"));
  std::string bomb = "a0: &a0 [lol]\n";
  for (int i = 1; i < 40; ++i) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(ParseDocuments(bomb), FailsWith("aliases expand"));
}

TEST(DocumentsTest, RefusesADocumentThatNeverEnds) {
  for (std::string_view start : {"{}{}{\"a\":\"", "a: \""}) {
    const auto endless = [&](char* buffer, size_t size) {
      std::memset(buffer, 'x', size);
      std::exchange(start, {}).copy(buffer, size);
      return size;
    };
    const auto error = DocumentReader().Read(endless, [](const Element&, int64_t) { return true; });
    ASSERT_TRUE(error);
    EXPECT_EQ(error->message, "a document is larger than 64 MiB");
  }
}

TEST(DocumentsTest, OneDocumentMeansAtMostOne) {
  EXPECT_TRUE(ParseDocument("# nothing").value().is_null());
  EXPECT_EQ(Integer(ParseDocument("---\na: 1\n---\n").value(), "a"), 1);
  EXPECT_THAT(ParseDocument("a: 1\n---\nb: 2"), FailsWith("found 2"));
}

RC_GTEST_PROP(DocumentsTest, DocumentsAndLinesSurviveAnyCutIntoPieces, (bool as_yaml)) {
  const auto sizes = *rc::gen::resize(
      8, rc::gen::container<std::vector<size_t>>(rc::gen::resize(100, rc::gen::inRange<size_t>(0, 40'000))));
  const size_t piece = *rc::gen::inRange<size_t>(100, 70'000);
  std::string input;
  std::vector<std::pair<std::string, int64_t>> want;
  for (const size_t size : sizes) {
    const std::string text = Repeat("€}", size);
    want.emplace_back(fmt::format(R"({{"a":"{}","b":[{},null]}})", text, size), 2 + 3 * want.size());
    input += fmt::format("{}\n{{\"b\": 0, \"b\": [{}, null],\n\"a\": \"{}\"}}\n", as_yaml ? "---" : "", size,
                         text);
  }
  std::string_view rest = input;
  std::vector<std::pair<std::string, int64_t>> got;
  const auto error = DocumentReader().Read(
      [&](char* buffer, size_t size) {
        const size_t count = rest.copy(buffer, std::min(size, piece));
        rest.remove_prefix(count);
        return count;
      },
      [&](const Element& document, int64_t line) {
        AppendSorted(document, got.emplace_back("", line).first);
        return true;
      });
  RC_ASSERT(!error.has_value());
  RC_ASSERT(got == want);
}

}  // namespace
}  // namespace chandler::json
