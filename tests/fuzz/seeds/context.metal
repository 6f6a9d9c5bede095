#line 1 "a.slang"
template<typename M, int N> M load(float threadgroup* p, ulong n) {
  M m;
  simdgroup_load(m, p, n);
  return m;
}
struct Context { array<float, int(64)> threadgroup* a; packed_float3 v; };
void fill(Context thread* c, uint thread& n) { (*c->a)[n++] = 0.0; }
[[kernel]] void k() {
  thread Context c;
  threadgroup array<float, int(64)> a;
  (&c)->a = &a;
  uint n = 0U, at = 1U;
  fill(&c, n);
  uint i = 0U;
  for (;;) {
    if (i < 2U) {} else { break; }
    simdgroup_float8x8 m = load<simdgroup_float8x8, 1>(&((*((&c)->a))[0]) + (at), 8U);
    uint next = at + 8U;
    i = i + 1U;
    at = next;
  }
}
