// The product where warps have matrix hardware. Each keeps its part of the block's tile.
#include "kernels/matmul/product.hpp"

namespace tessel::kernels {
namespace {

template <Element T>
void multiply(const Product& product, const Epilogue& epilogue) {
  const MatmulPlan& plan = product.plan;
  constexpr unsigned terms = sizeof(T) == 1 ? 32 : 16;
  const Tile tile(product, block_id());
  const unsigned across = plan.columns / plan.part_columns;
  const U32 row = warp_id() / across * plan.part_rows;
  const U32 column = warp_id() % across * plan.part_columns;

  Matrix<SumOf<T>> sums(plan.part_rows, plan.part_columns);
  for_each_step<T>(product, tile, TileLayout::best,
                   [&](const View<T>& lefts, const View<T>& rights) {
                     For (term, 0U, plan.depth, terms) {
                       Matrix<T, MatrixUse::left> left(plan.part_rows, terms, uninitialized);
                       Matrix<T, MatrixUse::right> right(terms, plan.part_columns, uninitialized);
                       left.load(lefts.part(row, term, plan.part_rows, terms));
                       right.load(rights.part(term, column, terms, plan.part_columns));
                       multiply_accumulate(sums, left, right);
                     }
                   });

  const OutputIndex first{tile.matrix, tile.top + row, tile.left + column};
  visit_output(product, [&]<Element Out>(const Tensor<Out>& out) {
    const View<Out> rest =
        matrix_of(out, tile.outer, product.facts[0]).from(first.row, first.column);
    epilogue ? finished<Out>(product, epilogue, sums, first).store(rest) : sums.store(rest);
  });
}

}  // namespace

void multiply_on_warps(const Product& product, const Epilogue& epilogue) {
  visit_operand_type(product, [&]<Element T>(T) { multiply<T>(product, epilogue); });
}

}  // namespace tessel::kernels
