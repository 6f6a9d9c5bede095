#!/usr/bin/env python3
"""Prints, as JSON, the seconds that PyTorch takes over a prompt, for a llama of random bf16 weights.

Its products are fused as Tessel's are, it fills a cache, and it gives the last token's logits.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch.nn import functional

TOKENS, LAYERS, WIDTH, HEADS, KEY_HEADS, HIDDEN, VOCABULARY = map(int, sys.argv[1:])
SIZE = WIDTH // HEADS
ROUNDS = 31
PAUSE_SECONDS = 0.005


def matrix(rows: int, columns: int) -> torch.Tensor:
    return torch.randn(rows, columns, dtype=torch.bfloat16) / columns**0.5


def turned(heads: torch.Tensor, along: torch.Tensor, across: torch.Tensor) -> torch.Tensor:
    first, second = heads.chunk(2, -1)
    return torch.cat([first * along - second * across, first * across + second * along], -1)


def layer(x: torch.Tensor, own: list[torch.Tensor], turns: list[torch.Tensor]) -> torch.Tensor:
    norm, to_heads, from_heads, to_hidden, from_hidden, cache = own
    heads = functional.linear(functional.rms_norm(x, [WIDTH], norm), to_heads)
    heads = heads.view(1, TOKENS, -1, SIZE).transpose(1, 2)
    queries, keys = turned(heads[:, :-KEY_HEADS], *turns).split([HEADS, KEY_HEADS], 1)
    cache[0] = keys
    cache[1] = heads[:, -KEY_HEADS:]
    found = functional.scaled_dot_product_attention(
        queries, cache[0], cache[1], is_causal=True, enable_gqa=True
    )
    x = torch.addmm(x, found.transpose(1, 2).reshape(TOKENS, WIDTH), from_heads.T)
    gate, value = functional.linear(functional.rms_norm(x, [WIDTH], norm), to_hidden).chunk(2, -1)
    return torch.addmm(x, functional.silu(gate) * value, from_hidden.T)


def seconds_of(work: Callable[[], torch.Tensor]) -> float:
    samples = []
    for _ in range(ROUNDS):
        time.sleep(PAUSE_SECONDS)
        work().cpu()
        start = time.perf_counter()
        logits = work().cpu()
        samples.append(time.perf_counter() - start)
    assert logits.isfinite().all()
    return statistics.median(samples)


def as_graph(work: Callable[[], torch.Tensor]) -> Callable[[], torch.Tensor]:
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        logits = work()

    def replay() -> torch.Tensor:
        graph.replay()
        return logits

    return replay


@torch.no_grad()
def main() -> None:
    torch.set_default_device("cuda")
    norm = torch.ones(WIDTH, dtype=torch.bfloat16)
    shapes = [(WIDTH + 2 * KEY_HEADS * SIZE, WIDTH), (WIDTH, WIDTH), (2 * HIDDEN, WIDTH), (WIDTH, HIDDEN)]
    cache = torch.zeros(2, 1, KEY_HEADS, TOKENS, SIZE, dtype=torch.bfloat16)
    layers = [[norm, *(matrix(*shape) for shape in shapes), cache.clone()] for _ in range(LAYERS)]
    embeddings, output = matrix(VOCABULARY, WIDTH) * WIDTH**0.5, matrix(VOCABULARY, WIDTH)
    tokens = torch.randint(VOCABULARY, [TOKENS])
    angles = torch.outer(torch.arange(TOKENS), 5e5 ** (-torch.arange(0, SIZE, 2) / SIZE))
    turns = [angles.cos().bfloat16(), angles.sin().bfloat16()]

    def prompt(step: Callable[..., torch.Tensor]) -> torch.Tensor:
        x = embeddings[tokens]
        for own in layers:
            x = step(x, own, turns)
        return functional.linear(functional.rms_norm(x[-1:], [WIDTH], norm), output)

    compiled = torch.compile(layer)
    seconds = {
        "PyTorch": seconds_of(lambda: prompt(layer)),
        "PyTorch, graph": seconds_of(as_graph(lambda: prompt(layer))),
        "PyTorch, compiled graph": seconds_of(as_graph(lambda: prompt(compiled))),
    }
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
