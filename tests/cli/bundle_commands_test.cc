#include <sstream>

#include <absl/strings/str_replace.h>
#include <rapidcheck.h>

#include "cli/output.h"
#include "tests/cli/harness.h"

namespace chandler::test {
namespace {

using testing::HasSubstr;

TEST(RenderCommandTest, PrintsOneListAsYamlOrJson) {
  const Arguments render = {"render", Greeter("1.0.0"), "-n", "hello", "--config", "-"};
  const std::string config =
      "\xEF\xBB\xBF# Settings\r\ndeploymentConfig:\r\n  nodeSelector: {fast: 'yes'}\r\n";
  const Finished yaml = Chandler(render, config);
  EXPECT_THAT(yaml.out, testing::StartsWith("apiVersion: v1\nkind: List\nitems:\n"));
  EXPECT_THAT(yaml.out, HasSubstr("fast: \"yes\""));
  EXPECT_EQ(json::ParseDocument(yaml.out),
            json::Parse(Chandler(render + Arguments{"-o", "json"}, config).out));
}

TEST(RenderCommandTest, ABadBundleOrConfigurationIsANo) {
  const Scratch scratch;
  const Finished empty = Chandler({"render", scratch.Path(""), "-n", "a"});
  EXPECT_EQ(empty.exit_code, 1);
  EXPECT_THAT(empty.err, HasSubstr("metadata/annotations.yaml"));
  const Finished unknown = Chandler({"render", Greeter("1.0.0"), "-n", "a", "--config", "-"}, "colour: red");
  EXPECT_EQ(unknown.exit_code, 1);
  EXPECT_THAT(unknown.err, HasSubstr("colour"));
}

TEST(CheckCrdCommandTest, ListsProblemsAndFindsTheCrdAmongOtherObjects) {
  const std::string path = Greeter("1.0.0") + "/manifests/greetings.crd.yaml";
  const std::string crd = ReadFile(path).value();
  const Finished safe =
      Chandler({"check-crd", "-", path}, "{\"kind\": \"List\", \"items\": [{}, " + Blob(crd) + "]}");
  EXPECT_EQ(safe.exit_code, 0);
  EXPECT_THAT(safe.out, HasSubstr("is safe"));
  const Finished unsafe =
      Chandler({"check-crd", path, "-"}, absl::StrReplaceAll(crd, {{"Namespaced", "Cluster"}}));
  EXPECT_EQ(unsafe.exit_code, 1);
  EXPECT_THAT(unsafe.out, testing::StartsWith("scope: "));
  EXPECT_THAT(unsafe.err, HasSubstr("unsafe: 1 problem\n"));
}

TEST(OutputTest, AnyTextSurvivesYamlAndJson) {
  const std::vector<std::string> pieces = {
      "0",  "1",   "e",  "x", "b",  "o",      ".",      "-",      "+",    "_",    ":",  " ",
      "\n", "\r",  "\t", "#", "'",  "\"",     "\\",     "~",      "N",    "null", "On", ".inf",
      "<<", "---", "[",  "é", "😀", "\u0085", "\u2028", "\uFEFF", "\x1b", {'\0'}};
  EXPECT_TRUE(rc::check([&] {
    json::Array items = {1, -2.5, 1e300, true, nullptr, json::Array(), json::Object()};
    for (int i = 0; i < 30; ++i) {
      std::string text;
      for (int count = *rc::gen::inRange(0, 6); count > 0; --count) text += *rc::gen::elementOf(pieces);
      items.push_back(json::Object{{text, text}});
    }
    for (const char* format : {"yaml", "json"}) {
      std::ostringstream out;
      RC_ASSERT(cli::PrintData(json::Value(items), format, {out}).ok());
      RC_ASSERT(json::Serialize(json::ParseDocument(out.str()).value()) == json::Serialize(items));
    }
  }));
}

}  // namespace
}  // namespace chandler::test
