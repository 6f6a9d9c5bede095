// Writes the model that llm_test.py runs.
#include "random_model/random_model.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  random_model::write(argv[1], random_model::describe({.layers = 1, .context = 64}));
}
