#pragma once

#include <span>
#include <string>
#include <string_view>

namespace chandler::access {

// What a SubjectAccessReview asks about.
struct Right {
  std::string verb;
  std::string group;
  std::string resource;  // Or, if it starts with a slash, a path such as /metrics.
  std::string name;
  std::string ns;

  Right On(std::string_view object_name) const {
    return {verb, group, resource, std::string(object_name), ns};
  }
};

// What a method asks of its caller.
struct Rule {
  enum Kind {
    kRight,      // The right, before the handler runs.
    kInHandler,  // An identity. The handler asks for the right, since the request says on what.
    kIdentity,
    kNothing,
  };

  std::string_view method;  // Such as "/grpc.health.v1.Health/Check".
  Kind kind = kRight;
  Right right;
};

}  // namespace chandler::access
