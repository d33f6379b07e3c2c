#pragma once

#include "services/resolver/bundle/output.h"

namespace chandler::bundle {

// Points the CRD at the webhook that converts it.
absl::Status UseConversionWebhook(const Install& install, const Webhook& webhook, json::Value& crd);

// The webhook configurations, then the Services, then what the certificate provider needs.
absl::Status AddWebhookObjects(const Install& install, Output& output);

}  // namespace chandler::bundle
