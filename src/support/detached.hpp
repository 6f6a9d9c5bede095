// An entry of a map that is in none. Putting it into one cannot fail, so a destructor may do that.
#pragma once

#include <utility>

namespace tessel {

template <class Map>
  requires requires { typename Map::node_type; }
typename Map::node_type detached(typename Map::key_type key, typename Map::mapped_type value) {
  Map alone;
  alone.emplace(std::move(key), std::move(value));
  return alone.extract(alone.begin());
}

}  // namespace tessel
