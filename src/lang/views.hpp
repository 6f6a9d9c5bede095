// Reading and writing through a View. Both deal in packed values.
#pragma once

#include "lang/tracer.hpp"

namespace tessel::lang {

Node* read_view(Tracer& tracer, const Entity& view);
void write_view(Tracer& tracer, const Entity& view, Node* value);

}  // namespace tessel::lang
