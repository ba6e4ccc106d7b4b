#include <random>

#include "protocols/big_endian.hpp"
#include "protocols/ccsds/cadu_protocol.hpp"
#include "protocols/ccsds/frames_protocol.hpp"
#include "protocols/ccsds/libfec.hpp"
#include "protocols/ccsds/randomizer.hpp"
#include "tools/bench/suites.hpp"
#include "tools/bench/waiting.hpp"

namespace groundgate::bench {
namespace {

namespace ccsds = protocols::ccsds;
using Instructions = ccsds::ParityTables::Instructions;

/// Suomi NPP's layout: AOS frames of 892 bytes, in CADUs of 1,024.
constexpr std::size_t cadu_marker_bytes = 4;
constexpr std::size_t cadu_depth = 4;
constexpr std::size_t codeword_bytes = ccsds::ReedSolomon::codeword_symbols;
constexpr std::size_t cadu_bytes = cadu_marker_bytes + cadu_depth * codeword_bytes;

struct Signal {
    std::string_view name;
    std::size_t errors;  ///< In each codeword.
    bool has_fecf = false;
    int shift = 0;  ///< In bits. A signal that is shifted is inverted too.
};

/// A megabyte of CADUs that are full of packets of 128 bytes.
class Pass final : private protocols::PacketSink {
public:
    explicit Pass(const Signal& signal) : signal_(signal) {
        constexpr std::size_t packet_bytes = 128;
        std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): each run is to be the same.
        ccsds::FramePacker packer(make_frames()->format(), 1);
        for (; packets_ < 7000; ++packets_) {
            accessors::Bytes packet;
            protocols::append_number(packet, 0x0864'C000'0000 | (packet_bytes - 7), 6);
            std::generate_n(std::back_inserter(packet), packet_bytes - 6, [&] { return static_cast<char>(random()); });
            packer.add(packet);
            checksum_ += checksum_of(packet);
        }
        const auto cadus = make_cadus(Instructions::portable);
        std::vector<accessors::Bytes> frames;
        while (packer.waiting() > 0) {
            cadus->write(packer.next_frame(), frames);
        }
        for (accessors::Bytes& cadu : frames) {
            add_errors(cadu, random);
            keep_codewords(cadu);
            bytes_ += cadu;
        }
        shift_bits();
    }

    /// Only its decoder, on codewords that have been found, derandomised and taken apart already.
    Readings measure_libfec(double seconds) {
        return repeat(seconds, [this] {
            std::uint64_t failures = 0;
            for (auto codeword : codewords_) {
                const int corrected = decode_rs_ccsds(codeword.data(), nullptr, 0, 0);
                failures += corrected == static_cast<int>(signal_.errors) ? 0 : 1;
            }
            return failures;
        });
    }

    /// From the bytes of a socket's reads to packets.
    Readings measure_own(double seconds, Instructions instructions) {
        constexpr std::size_t read_bytes = 65536;
        protocols::ProtocolStack stack;
        stack.add(make_cadus(instructions));
        stack.add(make_frames());
        return repeat(seconds, [&] {
            found_ = found_checksum_ = 0;
            for (std::size_t start = 0; start < bytes_.size(); start += read_bytes) {
                static_cast<void>(stack.read(accessors::ByteView(bytes_).substr(start, read_bytes), *this));
            }
            stack.reset(*this);
            return found_checksum_ == checksum_ ? 0 : std::max<std::uint64_t>(packets_ - std::min(found_, packets_), 1);
        });
    }

private:
    static std::unique_ptr<ccsds::CaduProtocol> make_cadus(Instructions instructions) {
        const std::vector<std::string> words{"frame=892", "interleave=4"};
        protocols::NamedArguments arguments("CADU", words);
        return std::make_unique<ccsds::CaduProtocol>(arguments, instructions);
    }

    std::unique_ptr<ccsds::FramesProtocol> make_frames() const {
        const std::vector<std::string> words{"length=892", "scid=157", signal_.has_fecf ? "fecf=TRUE" : "fecf=FALSE"};
        protocols::NamedArguments arguments("AOS_FRAMES", words);
        return std::make_unique<ccsds::FramesProtocol>(ccsds::FrameKind::aos, arguments);
    }

    /// Of its last bytes only, so that the check is not what is measured.
    static std::uint64_t checksum_of(accessors::ByteView packet) {
        return protocols::number_at(packet, packet.size() - 4, 4);
    }

    void add_errors(accessors::Bytes& cadu, std::mt19937& random) const {
        for (std::size_t error = 0; error < signal_.errors * cadu_depth; ++error) {
            // Each has a stretch of its codeword to itself.
            const std::size_t stretch = codeword_bytes / signal_.errors;
            const std::size_t place = error / cadu_depth * stretch + random() % stretch;
            char& symbol = cadu[cadu_marker_bytes + place * cadu_depth + error % cadu_depth];
            symbol = static_cast<char>(symbol ^ static_cast<char>(1 + random() % 255));
        }
    }

    void keep_codewords(const accessors::Bytes& cadu) {
        for (std::size_t first = 0; first < cadu_depth; ++first) {
            auto& codeword = codewords_.emplace_back();
            for (std::size_t place = 0; place < codeword_bytes; ++place) {
                const std::size_t index = place * cadu_depth + first;
                codeword[place] = static_cast<unsigned char>(cadu[cadu_marker_bytes + index] ^ sequence_[index]);
            }
        }
    }

    void shift_bits() {
        unsigned earlier = 0;
        bytes_.append(signal_.shift > 0 ? 1 : 0, '\0');
        for (char& byte : bytes_) {
            earlier = earlier << 8 | static_cast<std::uint8_t>(byte);
            byte = static_cast<char>(signal_.shift > 0 ? ~(earlier >> signal_.shift) : earlier);
        }
    }

    /// `once` gives how many packets or codewords came out wrong.
    Readings repeat(double seconds, const std::function<std::uint64_t()>& once) const {
        std::uint64_t rounds = 0;
        std::uint64_t lost = 0;
        const Instant start = Clock::now();
        do {
            lost += once();
            ++rounds;
        } while (seconds_since(start) < seconds);
        const std::size_t cadus = codewords_.size() / cadu_depth;
        const auto bytes = static_cast<double>(rounds * cadus * cadu_bytes);
        return {{"megabytes_per_s", bytes / seconds_since(start) / 1e6}, {"lost", static_cast<double>(lost)}};
    }

    void on_packet(accessors::ByteView packet, const protocols::Label& /*label*/) override {
        ++found_;
        found_checksum_ += checksum_of(packet);
    }
    void on_drop(const protocols::Drop& /*drop*/) override {}

    Signal signal_;
    accessors::Bytes sequence_ = ccsds::randomizer_sequence(ccsds::Randomizer::tm, cadu_bytes);
    accessors::Bytes bytes_;
    std::vector<std::array<unsigned char, codeword_bytes>> codewords_;
    std::uint64_t packets_ = 0;
    std::uint64_t checksum_ = 0;
    std::uint64_t found_ = 0;
    std::uint64_t found_checksum_ = 0;
};

}  // namespace

void measure_frames(const Run& run) {
    Table& table = run.results.table("frames", "CADUs to packets on one core, beside libfec's decoder alone");
    const double seconds = run.settings.seconds / 4;
    for (const Signal& signal : {Signal{"clean", 0}, Signal{"clean, with an FECF", 0, true},
                                 Signal{"clean, shifted and inverted", 0, false, 3}, Signal{"8 errors a codeword", 8},
                                 Signal{"16 errors a codeword", 16}}) {
        Pass pass(signal);
        const double reference = value_of(
            run.record(table, signal.name, "libfec", [&] { return pass.measure_libfec(seconds); }), "megabytes_per_s");
        const auto record = [&](std::string_view condition, Instructions instructions) {
            run.record(table, signal.name, condition, [&] {
                const Readings own = pass.measure_own(seconds, instructions);
                return own + Readings{{"over_libfec", value_of(own, "megabytes_per_s") / reference}};
            });
        };
        if (ccsds::ParityTables::fastest() == Instructions::avx2) {
            record("AVX2", Instructions::avx2);
        }
        record("portable", Instructions::portable);
    }
}

}  // namespace groundgate::bench
