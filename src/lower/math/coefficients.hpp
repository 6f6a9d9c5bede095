// Written by tools/fit_polynomials.py: change that, not this.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>

namespace tessel::lower::math {

/// Polynomials list their lowest coefficient first. Errors are relative to the result.
template <std::floating_point T>
struct Coefficients;

template <>
struct Coefficients<float> {
  // Constants as sums of floats, largest first.
  static constexpr std::array ln2{0x1.62e43p-1f, -0x1.05c61p-29f};
  static constexpr std::array log10_2{0x1.344136p-2f, -0x1.ec10cp-27f};
  static constexpr std::array log2_e{0x1.715476p+0f, 0x1.4ae0cp-26f};
  static constexpr std::array log10_e{0x1.bcb7b2p-2f, -0x1.5b235ep-27f};
  static constexpr std::array third{0x1.555556p-2f, -0x1.555556p-27f};
  static constexpr std::array half_pi{0x1.921fb6p+0f, -0x1.777a5cp-25f, -0x1.ee59dap-50f};
  // The bits of 2 / pi, after one word for its integer part.
  static constexpr auto two_over_pi = std::to_array<std::uint32_t>(
      {0x0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab});

  static constexpr int erf_root = 8;
  static constexpr int erf_reach = 4;
  static constexpr int erfc_pivot = 2;
  static constexpr int erfc_reach = 11;

  // exp(r) = 1 + r P(r); error 2^-27.8
  static constexpr std::array exp{0x1p+0f,       0x1.fffff4p-2f, 0x1.55548cp-3f,
                                  0x1.555e7p-5f, 0x1.123d06p-7f, 0x1.6667d8p-10f};
  // exp2(r) = 1 + r P(r); error 2^-27.9
  static constexpr std::array exp2{0x1.62e43p-1f,  0x1.ebfbd6p-3f,  0x1.c6af74p-5f,
                                   0x1.3b31fcp-7f, 0x1.5f0cb4p-10f, 0x1.3ec28ap-13f};
  // exp10(r) = 1 + r P(r); error 2^-28.1
  static constexpr std::array exp10{0x1.26bb1cp+1f, 0x1.535246p+1f, 0x1.046f9ap+1f,
                                    0x1.2bddcep+0f, 0x1.156bbap-1f, 0x1.a2cf7ep-3f};
  // expm1(r) = r + r^2 P(r); error 2^-26.1
  static constexpr std::array expm1{0x1.fffffep-2f, 0x1.5554bp-3f, 0x1.555718p-5f, 0x1.12279ep-7f,
                                    0x1.6b7122p-10f};
  // log(1 + f) = f + f^2 P(f); error 2^-25.0
  static constexpr std::array log{-0x1.fffffap-2f, 0x1.5556f4p-2f, -0x1.0004aep-2f, 0x1.98d2a4p-3f,
                                  -0x1.535a94p-3f, 0x1.318462p-3f, -0x1.251288p-3f, 0x1.65e5dp-4f};
  // atanh(s) = s + s^3 / 3 + s^5 P(s^2); error 2^-36.8
  static constexpr std::array pow{0x1.999ap-3f, 0x1.24528p-3f, 0x1.dfa11ep-4f};
  // 1 / cbrt(1 + f) = P(f); error 2^-14.7
  static constexpr std::array cbrt{0x1.fffcecp-1f, -0x1.54e446p-2f, 0x1.cb8174p-3f, -0x1.82de4cp-3f,
                                   0x1.06cbe6p-3f};
  // sin(r) = r + r^3 P(r^2); error 2^-27.8
  static constexpr std::array sin{-0x1.555544p-3f, 0x1.1106cap-7f, -0x1.991e2p-13f};
  // cos(r) = 1 + r^2 P(r^2); error 2^-32.7
  static constexpr std::array cos{-0x1p-1f, 0x1.55554ap-5f, -0x1.6c0c16p-10f, 0x1.99df5p-16f};
  // tan(r) = r + r^3 P(r^2); error 2^-25.5
  static constexpr std::array tan{0x1.5554cep-2f, 0x1.113138p-3f, 0x1.b515f4p-5f,
                                  0x1.939636p-6f, 0x1.6dcdc4p-9f, 0x1.39fc5p-7f};
  // asin(r) = r + r^3 P(r^2); error 2^-27.6
  static constexpr std::array asin{0x1.5555c8p-3f, 0x1.330206p-4f, 0x1.747b72p-5f, 0x1.8c415ap-6f,
                                   0x1.5959aap-5f};
  // atan(r) = r + r^3 P(r^2); error 2^-25.8
  static constexpr std::array atan{-0x1.5554dcp-2f, 0x1.9978ecp-3f,  -0x1.230a98p-3f,
                                   0x1.b4defep-4f,  -0x1.3551f4p-4f, 0x1.61f27p-5f,
                                   -0x1.0c1de8p-6f, 0x1.7eb5b4p-9f};
  // sinh(r) = r + r^3 P(r^2); error 2^-26.2
  static constexpr std::array sinh{0x1.5554bp-3f, 0x1.1227ap-7f};
  // cosh(r) = 1 + r^2 P(r^2); error 2^-33.2
  static constexpr std::array cosh{0x1p-1f, 0x1.5554e4p-5f, 0x1.6d5152p-10f};
  // tanh(r) = r + r^3 P(r^2); error 2^-27.7
  static constexpr std::array tanh{-0x1.555532p-2f, 0x1.110704p-3f, -0x1.b838ap-5f, 0x1.5211c4p-6f,
                                   -0x1.758facp-8f};
  // k (1 - erfc(a)^(1/k)) = a + a P(a), k = erf_root; error 2^-26.9
  static constexpr std::array erf{0x1.06eba8p-3f,   0x1.1d34b6p-1f,   0x1.11d4cap-6f,
                                  -0x1.afdaccp-5f,  -0x1.864bbcp-10f, 0x1.0cbed8p-8f,
                                  -0x1.747012p-11f, 0x1.418836p-15f};
  // (1 + 2a) exp(a^2) erfc(a) = 1 + u P(u - 1/2), u = a / (a + erfc_pivot); error 2^-25.7
  static constexpr std::array erfc{
      0x1.1ba03ap-1f, -0x1.7a9dbap+0f, 0x1.a132fap+0f,  -0x1.44dfeap-1f, -0x1.dc9136p-2f,
      0x1.aa2794p-2f, 0x1.1664e4p-2f,  -0x1.c5f568p-3f, -0x1.8d5802p-3f, 0x1.19599ep-5f};
};

template <>
struct Coefficients<double> {
  // Constants as sums of floats, largest first.
  static constexpr std::array ln2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
  static constexpr std::array log10_2{0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};
  static constexpr std::array log2_e{0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
  static constexpr std::array log10_e{0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
  static constexpr std::array third{0x1.5555555555555p-2, 0x1.5555555555555p-56};
  static constexpr std::array half_pi{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                      -0x1.f1976b7ed8fbcp-110};
  // The bits of 2 / pi, after one word for its integer part.
  static constexpr auto two_over_pi = std::to_array<std::uint64_t>({0x0,
                                                                    0xa2f9836e4e441529,
                                                                    0xfc2757d1f534ddc0,
                                                                    0xdb6295993c439041,
                                                                    0xfe5163abdebbc561,
                                                                    0xb7246e3a424dd2e0,
                                                                    0x6492eea09d1921c,
                                                                    0xfe1deb1cb129a73e,
                                                                    0xe88235f52ebb4484,
                                                                    0xe99c7026b45f7e41,
                                                                    0x3991d639835339f4,
                                                                    0x9c845f8bbdf9283b,
                                                                    0x1ff897ffde05980f,
                                                                    0xef2f118b5a0a6d1f,
                                                                    0x6d367ecf27cb09b7,
                                                                    0x4f463f669e5fea2d,
                                                                    0x7527bac7ebe5f17b,
                                                                    0x3d0739f78a5292ea,
                                                                    0x6bfb5fb11f8d5d08,
                                                                    0x56033046fc7b6bab});

  static constexpr int erf_root = 8;
  static constexpr int erf_reach = 6;
  static constexpr int erfc_pivot = 4;
  static constexpr int erfc_reach = 28;

  // exp(r) = 1 + r P(r); error 2^-57.8
  static constexpr std::array exp{0x1p+0,
                                  0x1.000000000000bp-1,
                                  0x1.5555555555515p-3,
                                  0x1.555555555028bp-5,
                                  0x1.11111111213ep-7,
                                  0x1.6c16c1853322bp-10,
                                  0x1.a01a014c66aefp-13,
                                  0x1.a01997ae842dep-16,
                                  0x1.71dedb1d0b78ap-19,
                                  0x1.28af5ba8a559cp-22,
                                  0x1.adf2a6756b66cp-26};
  // exp2(r) = 1 + r P(r); error 2^-57.4
  static constexpr std::array exp2{
      0x1.62e42fefa39efp-1,  0x1.ebfbdff82c5a4p-3,  0x1.c6b08d704a126p-5,  0x1.3b2ab6fba019fp-7,
      0x1.5d87fe78a03dp-10,  0x1.4309130ec4f78p-13, 0x1.ffcbfc5d3f8eap-17, 0x1.62bfc7c2e9623p-20,
      0x1.b52537a6f91c3p-24, 0x1.e61b1eec41647p-28, 0x1.e952356f13fe3p-32};
  // exp10(r) = 1 + r P(r); error 2^-57.3
  static constexpr std::array exp10{
      0x1.26bb1bbb55516p+1, 0x1.53524c73cea77p+1,  0x1.0470591de2b44p+1, 0x1.2bd7609fd5052p+0,
      0x1.1429ffd220f4dp-1, 0x1.a7ed70a1a9e8bp-3,  0x1.16e4dee67f6f2p-4, 0x1.41165eb5722e6p-6,
      0x1.4899ef35d8c2p-8,  0x1.2f7412cae42b8p-10, 0x1.f74a27eed8892p-13};
  // expm1(r) = r + r^2 P(r); error 2^-55.5
  static constexpr std::array expm1{
      0x1.0000000000005p-1,  0x1.555555555553fp-3,  0x1.5555555552109p-5,  0x1.11111111177e8p-7,
      0x1.6c16c17f30f9ap-10, 0x1.a01a017d83c45p-13, 0x1.a019a698beaa9p-16, 0x1.71de7481ee6dbp-19,
      0x1.28a29a84cf2b9p-22, 0x1.ae8b6cb5e27bep-26};
  // atanh(r) = r + r^3 P(r^2); error 2^-59.5
  static constexpr std::array atanh{
      0x1.5555555555592p-2, 0x1.999999997ff2ep-3, 0x1.24924941e0473p-3, 0x1.c71c5214b7868p-4,
      0x1.74663cf89912dp-4, 0x1.39a1e4102dfbep-4, 0x1.2f040f52a2d48p-4};
  // atanh(s) = s + s^3 / 3 + s^5 P(s^2); error 2^-66.3
  static constexpr std::array pow{0x1.9999999999b31p-3, 0x1.2492492457b8ap-3, 0x1.c71c722d8f678p-4,
                                  0x1.745ce9d51c6a5p-4, 0x1.3b1eeea7bfb1bp-4, 0x1.0f7fab8bf68a6p-4,
                                  0x1.0e44f7fc6ef7ep-4};
  // 1 / cbrt(1 + f) = P(f); error 2^-14.7
  static constexpr std::array cbrt{0x1.fffcebb566814p-1, -0x1.54e44695354f8p-2,
                                   0x1.cb8193560baf8p-3, -0x1.82de38b1d993bp-3,
                                   0x1.06cb2dc2bbd6ep-3};
  // sin(r) = r + r^3 P(r^2); error 2^-57.7
  static constexpr std::array sin{-0x1.5555555555547p-3,  0x1.111111110f57cp-7,
                                  -0x1.a01a019baf55p-13,  0x1.71de3520dfc14p-19,
                                  -0x1.ae5e2132d7a2ap-26, 0x1.5d7ebc26e8895p-33};
  // cos(r) = 1 + r^2 P(r^2); error 2^-63.7
  static constexpr std::array cos{-0x1p-1,
                                  0x1.5555555555549p-5,
                                  -0x1.6c16c16c14bf7p-10,
                                  0x1.a01a019c2b841p-16,
                                  -0x1.27e4f7ab19ca3p-22,
                                  0x1.1ee9ac95ab0f8p-29,
                                  -0x1.8f8e4cc25f73p-37};
  // tan(r) = r + r^3 P(r^2); error 2^-55.7
  static constexpr std::array tan{
      0x1.55555555554cdp-2,   0x1.111111111aa08p-3,  0x1.ba1ba1b29be44p-5,   0x1.664f49fe6639p-6,
      0x1.226e08faaa943p-7,   0x1.d6da82f407ccbp-9,  0x1.7d4b973490fffp-10,  0x1.387e24bcd5eb6p-11,
      0x1.cc6cb3b40bbe4p-13,  0x1.2a76f10cdcfb4p-13, -0x1.21651666cfaf7p-15, 0x1.96436ffb1c6f2p-14,
      -0x1.99caf07d7feadp-15, 0x1.6df750a087779p-16};
  // asin(r) = r + r^3 P(r^2); error 2^-55.9
  static constexpr std::array asin{
      0x1.555555555539p-3,  0x1.333333336e7eep-4, 0x1.6db6db427c546p-5,  0x1.f1c72c38342b8p-6,
      0x1.6e89f454902afp-6, 0x1.1c6be0615a974p-6, 0x1.c6fddb8338f25p-7,  0x1.8ec25040c6531p-7,
      0x1.abd53a5ca202p-8,  0x1.3ff0a54382689p-6, -0x1.09ccdf891ad44p-6, 0x1.056b486e1ac8ap-5};
  // atan(r) = r + r^3 P(r^2); error 2^-57.6
  static constexpr std::array atan{
      -0x1.5555555555525p-2, 0x1.99999999954cp-3,   -0x1.249249237c8c4p-3,  0x1.c71c717f42ad9p-4,
      -0x1.745d11a5da17ep-4, 0x1.3b13663f48cfdp-4,  -0x1.110e4e7bbc4b8p-4,  0x1.e1bb88d12298fp-5,
      -0x1.ae5df6993f4f4p-5, 0x1.82d947412dc19p-5,  -0x1.59a013c6a923cp-5,  0x1.2c26afa974f22p-5,
      -0x1.e9e28b8ab72b2p-6, 0x1.6820c8087d813p-6,  -0x1.c75c788f77e87p-7,  0x1.d772394135bb6p-8,
      -0x1.79f22a89987d4p-9, 0x1.b397dd76a5ccfp-11, -0x1.3ee21ecb7feb4p-13, 0x1.bb68f0c26626cp-17};
  // sinh(r) = r + r^3 P(r^2); error 2^-61.7
  static constexpr std::array sinh{0x1.5555555555559p-3, 0x1.111111110f651p-7,
                                   0x1.a01a01b005d08p-13, 0x1.71ddf80863f07p-19,
                                   0x1.af5f39db66394p-26};
  // cosh(r) = 1 + r^2 P(r^2); error 2^-58.0
  static constexpr std::array cosh{0x1.000000000000bp-1, 0x1.555555555025ep-5,
                                   0x1.6c16c18540c5fp-10, 0x1.a01997855b6ep-16,
                                   0x1.28af83096f7e9p-22};
  // k (1 - erfc(a)^(1/k)) = a + a P(a), k = erf_root; error 2^-55.5
  static constexpr std::array erf{
      0x1.06eba8214db68p-3,   0x1.1d34a60108fb7p-1,   0x1.11f29c67d629ap-6,
      -0x1.b028f56bc3279p-5,  -0x1.6bfcabbf32582p-10, 0x1.01c636fe9e2e2p-8,
      -0x1.10340da9debfbp-11, -0x1.e299fe3108562p-14, 0x1.5ae9133bee755p-14,
      -0x1.a89c9349c5104p-16, 0x1.f5b16b61f575ap-23,  0x1.f20c32730013p-19,
      -0x1.d1f21de6e8e43p-20, 0x1.02904f9f48c8ap-22,  0x1.5d12903ef5f69p-23,
      -0x1.1e63b25654821p-23, 0x1.e0f6b1cef6dbp-25,   -0x1.1b8911896c7cbp-26,
      0x1.f6dbb0b372925p-29,  -0x1.547990948e1b9p-31, 0x1.5cbb54d95f676p-34,
      -0x1.064c72e567eefp-37, 0x1.11ade15a72d1bp-41,  -0x1.61ffe9e6a8439p-46,
      0x1.ab7c7e7a80134p-52};
  // (1 + 2a) exp(a^2) erfc(a) = 1 + u P(u - 1/2), u = a / (a + erfc_pivot); error 2^-55.7
  static constexpr std::array erfc{
      0x1.dd2c8b74febf6p-2,  -0x1.7d8f1c4524749p+0, 0x1.8d4ecb405c618p+1,  -0x1.47938f4c72dffp+2,
      0x1.c0398cb6f109dp+2,  -0x1.00428c8ff5eep+3,  0x1.e1a956433ff39p+2,  -0x1.625ed09265f14p+2,
      0x1.63f26040659dap+1,  -0x1.a2beeb54b32ecp-2, -0x1.77d6520e188a1p-1, 0x1.4dce25778ac5bp-1,
      -0x1.1ed6327f15068p-4, -0x1.09ff5ccd682d2p-2, 0x1.36b0c1b290c25p-3,  0x1.240ea1b03e25p-4,
      -0x1.a626c8f216612p-4, -0x1.a00ee26784f4cp-7, 0x1.dc81175eebf8bp-5,  0x1.15373c4a056dbp-8,
      -0x1.93ff32e9cf0f9p-6, -0x1.e75f00e7d715bp-8};
};

}  // namespace tessel::lower::math
