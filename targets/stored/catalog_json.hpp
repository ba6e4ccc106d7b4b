#pragma once

#include <memory>
#include <string>

#include "targets/model/catalog.hpp"

// A whole catalog as a JSON array of targets. Reading it back gives each packet the index that it had.
namespace groundgate::targets {

void append_catalog_json(std::string& out, const Catalog& catalog);
/// Throws ValueError.
std::shared_ptr<const Catalog> catalog_from_json(const Value& json);

}  // namespace groundgate::targets
