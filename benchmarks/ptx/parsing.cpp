// Parsing and checking a module of 10 MB, against ptxas doing the same.
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <random>

#include <tessel/runtime/device.hpp>

#include "process.hpp"
#include "report.hpp"
#include "temporary_folder.hpp"
#include "timing.hpp"

namespace bench {
namespace {

constexpr std::size_t module_bytes = 10'000'000;
constexpr int rounds = 5;

// A step of a loop as nvcc writes one. {0} numbers the step, {1} the kernel, {2} to {9} registers.
constexpr std::string_view step = R"($L__BB{1}_{0}:
	.loc	1 {2} 5
	mad.lo.s32 	%r{2}, %r{3}, %r{4}, %r{5};
	setp.ge.s32 	%p{6}, %r{2}, %r{7};
	@%p{6} bra 	$L__BB{1}_{0};

	mul.wide.s32 	%rd{3}, %r{2}, 4;
	add.s64 	%rd{4}, %rd{5}, %rd{3};
	ld.global.nc.v2.f32 	{{%f{2}, %f{3}}}, [%rd{4}+{0}8];
	shl.b32 	%r{8}, %r{9}, 2;
	ld.shared.f32 	%f{4}, [%r{8}+64];
	fma.rn.f32 	%f{5}, %f{2}, %f{4}, 0f3F800000;
	mul.f32 	%f{6}, %f{5}, %f{3};
	mov.b32 	%r{3}, %f{6};
	shfl.sync.bfly.b32 	%r{4}|%p{7}, %r{3}, 16, 31, -1;
	cvt.rn.f32.s32 	%f{7}, %r{4};
	selp.f32 	%f{8}, %f{7}, %f{9}, %p{7};
	st.shared.f32 	[%r{8}], %f{8};
	bar.sync 	0;
	st.global.f32 	[%rd{4}], %f{8};

)";

constexpr std::string_view kernel_head = R"(	// .globl	_Z6kernelILi{0}EEvPKfPfi
.visible .entry _Z6kernelILi{0}EEvPKfPfi(
	.param .u64 _Z6kernelILi{0}EEvPKfPfi_param_0,
	.param .u32 _Z6kernelILi{0}EEvPKfPfi_param_1
)
{{
	.reg .pred 	%p<400>;
	.reg .f32 	%f<400>;
	.reg .b32 	%r<400>;
	.reg .b64 	%rd<400>;
	.shared .align 4 .b8 _ZZ6kernelILi{0}EEvPKfPfiE4tile[4096];

	ld.param.u64 	%rd1, [_Z6kernelILi{0}EEvPKfPfi_param_0];
	ld.param.u32 	%r1, [_Z6kernelILi{0}EEvPKfPfi_param_1];
	cvta.to.global.u64 	%rd2, %rd1;
	mov.u32 	%r2, %tid.x;
	mov.u32 	%r3, _ZZ6kernelILi{0}EEvPKfPfiE4tile;
)";

std::filesystem::path write_module(const TemporaryFolder& folder, std::size_t bytes) {
  std::filesystem::path path = folder.path() / fmt::format("{}.ptx", bytes);
  std::ofstream file(path);
  std::minstd_rand random;
  const auto any = [&] { return random() % 400; };
  file << ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"kernel.cu\"\n\n";
  for (int kernel = 0; file && static_cast<std::size_t>(file.tellp()) < bytes; ++kernel) {
    file << fmt::format(kernel_head, kernel);
    for (unsigned long i = 0, steps = 1 + any() / 8; i < steps; ++i) {
      file << fmt::format(step, i + 1, kernel, any(), any(), any(), any(), any(), any(), any(),
                          any());
    }
    file << "\tret;\n\n}\n";
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path.string());
  return path;
}

// The runs of one command, each in a fresh process.
class Runs {
 public:
  explicit Runs(std::vector<std::string> command) : command_(std::move(command)) {}

  void take() {
    seconds_.push_back(
        seconds_of([&] { peak_bytes = std::max(peak_bytes, run_program(command_).peak_bytes); }));
  }

  double seconds() const { return median(seconds_); }

  double peak_bytes = 0;

 private:
  std::vector<std::string> command_;
  std::vector<double> seconds_;
};

}  // namespace

Row measure_ptx_parsing(const tessel::Device& /*device*/) {
  const TemporaryFolder folder;
  const auto large = write_module(folder, module_bytes);
  const auto small = write_module(folder, module_bytes / 10);
  const auto empty = write_module(folder, 0);
  const auto tessel = std::filesystem::read_symlink("/proc/self/exe").replace_filename("tessel");
  Runs own({tessel, "ptx", "check", large});
  Runs own_small({tessel, "ptx", "check", small});
  Runs start({tessel, "ptx", "check", empty});
  Runs peer({"ptxas", "-arch=compute_90", large, "-o", "/dev/null"});
  bool has_peer = true;
  for (int round = 0; round < rounds; ++round) {
    own.take();
    own_small.take();
    start.take();
    if (!std::exchange(has_peer, false)) continue;
    unless_unavailable("ptxas in parse", [&] {
      peer.take();
      has_peer = true;
    });
  }
  const auto bytes = static_cast<double>(std::filesystem::file_size(large));
  Row row{.name = "parse",
          .seconds = own.seconds(),
          .details = {{"module_bytes", bytes},
                      {"peak_bytes", own.peak_bytes},
                      {"empty_module_seconds", start.seconds()},
                      {"empty_module_peak_bytes", start.peak_bytes},
                      {"memory_ratio", own.peak_bytes / bytes},
                      {"time_ratio_to_a_tenth", own.seconds() / own_small.seconds()}}};
  if (has_peer) {
    row.peers.push_back({"ptxas", peer.seconds()});
    row.details.push_back({"peer_peak_bytes", peer.peak_bytes});
  }
  return row;
}

}  // namespace bench
