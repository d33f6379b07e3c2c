#pragma once

#include <string>

#include "services/resolver/rollout/content.h"

// Moves objects that OLM v1 installed into the rollout engine's care, with no change to what they run.
namespace chandler::rollout {

// Whether `set` is a revision that OLM v1 made for an extension. Ours belong to a deployment.
bool IsOlmRevision(const kube::Object& set);

// Whether OLM v1 installed `live` for `owner`. `holder_uids` are those of the owner and of its revisions.
bool IsFromOlm(const kube::Object& live, const Owner& owner, const StringSet& holder_uids);

// A merge patch for the whole object `live`, conditional on its version, or null if it needs none. It removes
// the references to the holders, gives the object the owner's uid and makes OLM's fields ours, so that an
// apply removes those that it does not declare.
json::Value HandoverPatch(const json::Value& live, const Owner& owner, const StringSet& holder_uids);

// `live` as OLM v1 last wrote it, so that applying the result changes nothing. A field that somebody else has
// taken since has its value in `declared`, and is left out if it has none.
json::Value AsOlmLeftIt(const json::Value& live, const json::Value& declared);

// A change to a Deployment's annotations gives it a new generation. So in a revision that was taken over, a
// Deployment carries the revision's number and its content hash as labels.
void StampDeploymentsWithLabels(Content& content);

// The revision's number or the content hash of an installed object, wherever it carries that; or "".
std::string_view StampOf(const kube::Object& live, std::string_view key);

}  // namespace chandler::rollout
