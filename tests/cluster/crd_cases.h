#pragma once

#include <string>
#include <vector>

// Objects that Chandler's CRDs must accept or refuse.
namespace chandler::test {

struct CrdCase {
  std::string path;        // The field of a valid object to set; a number is a place in a list.
  std::string value;       // YAML. Null removes the field.
  std::string refusal;     // Part of the error; empty if the object is accepted.
  bool corrected = false;  // OLM v1's CRD gives the opposite verdict.
};

struct CrdCases {
  std::string kind;
  std::string plural;
  std::string valid_spec;
  std::vector<CrdCase> creations;
  std::vector<CrdCase> updates;  // Made one after another to a stored valid object.
};

std::vector<CrdCases> AllCrdCases();

}  // namespace chandler::test
