#pragma once

#include <memory>
#include <new>

// Its header is not written for C++.
extern "C" {
#include <fec.h>
}

namespace groundgate::protocols::ccsds {

/// One of libfec's Reed-Solomon codes. Using it changes nothing in it, so threads can share it.
class LibfecCode {
public:
    struct Definition {
        int symbol_bits;
        int field_polynomial;
        int first_root;
        int root_step;
        int parity_symbols;
        int fill;
    };

    explicit LibfecCode(const Definition& code)
        : code_(init_rs_char(code.symbol_bits, code.field_polynomial, code.first_root, code.root_step,
                             code.parity_symbols, code.fill),
                free_rs_char) {
        if (!code_) {
            throw std::bad_alloc();
        }
    }

    void encode(unsigned char* data, unsigned char* parity) const { encode_rs_char(code_.get(), data, parity); }
    /// Corrects it in place. Negative if it cannot.
    int decode(unsigned char* codeword) const { return decode_rs_char(code_.get(), codeword, nullptr, 0); }

private:
    std::unique_ptr<void, void (*)(void*)> code_;
};

}  // namespace groundgate::protocols::ccsds
