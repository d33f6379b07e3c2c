#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libs/common/base/status.h"

namespace chandler::test {

// For a Status or a StatusOr.
template <typename Result>
testing::AssertionResult IsOk(const Result& result) {
  if (result.ok()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << StatusOf(result);
}

// Matches a failed Status or StatusOr whose message contains `text`.
MATCHER_P(FailsWith, text, "") {
  *result_listener << StatusOf(arg);
  return !arg.ok() && Message(StatusOf(arg)).find(text) != std::string_view::npos;
}

}  // namespace chandler::test

#define ASSERT_OK(expression) ASSERT_TRUE(::chandler::test::IsOk(expression))
#define EXPECT_OK(expression) EXPECT_TRUE(::chandler::test::IsOk(expression))
