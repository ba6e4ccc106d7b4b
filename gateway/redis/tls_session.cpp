#include "gateway/redis/tls_session.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <fmt/core.h>

namespace groundgate::gateway {
namespace {

[[noreturn]] void fail(std::string_view what) {
    const unsigned long error = ERR_get_error();
    const char* reason =
        ERR_SYSTEM_ERROR(error) ? std::strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    ERR_clear_error();
    throw TlsError(fmt::format("{}: {}", what, reason != nullptr ? reason : "no reason given"));
}

SSL* new_client(const TlsFiles& files) {
    ERR_clear_error();
    const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    if (files.authorities.empty()) {
        SSL_CTX_set_default_verify_paths(context.get());
    } else if (SSL_CTX_load_verify_locations(context.get(), files.authorities.c_str(), nullptr) != 1) {
        fail("cannot read " + files.authorities);
    }
    if (!files.certificate.empty()) {
        const std::string& key = files.key.empty() ? files.certificate : files.key;
        if (SSL_CTX_use_certificate_chain_file(context.get(), files.certificate.c_str()) != 1) {
            fail("cannot read " + files.certificate);
        }
        if (SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1) {
            fail("cannot use the key in " + key);
        }
    }
    return SSL_new(context.get());
}

bool is_address(const std::string& host) {
    return host.find(':') != std::string::npos || host.find_first_not_of("0123456789.") == std::string::npos;
}

}  // namespace

TlsSession::TlsSession(const TlsFiles& files, std::vector<std::string> hosts)
    : hosts_(std::move(hosts)), ssl_(new_client(files), SSL_free) {
    SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_connect_state(ssl_.get());
    if (const auto name = std::ranges::find_if_not(hosts_, is_address); name != hosts_.end()) {
        SSL_ctrl(ssl_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name->data());
    }
}

std::string TlsSession::decrypt(std::string_view received, std::string& wire) {
    ERR_clear_error();
    BIO_write(SSL_get_rbio(ssl_.get()), received.data(), static_cast<int>(received.size()));
    if (!is_established_) {
        const int result = SSL_do_handshake(ssl_.get());
        check(result);
        if (result == 1) {
            check_name();
            is_established_ = true;
        }
    }
    std::string plain;
    std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record{};
    for (int size = 1; is_established_ && size > 0;) {
        size = SSL_read(ssl_.get(), record.data(), record.size());
        check(size);
        plain.append(record.data(), std::max(size, 0));
    }
    drain(wire);
    return plain;
}

void TlsSession::encrypt(std::string_view plain, std::string& wire) {
    std::size_t written = 0;
    if (SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &written) != 1) {
        fail("TLS");
    }
    drain(wire);
}

void TlsSession::check(int result) {
    const int error = SSL_get_error(ssl_.get(), result);
    // The socket's own end follows the server's farewell.
    if (error == SSL_ERROR_NONE || error == SSL_ERROR_WANT_READ || error == SSL_ERROR_ZERO_RETURN) {
        return;
    }
    if (const long verdict = SSL_get_verify_result(ssl_.get()); verdict != X509_V_OK) {
        throw TlsError(fmt::format("its certificate is not trusted: {}; ?ssl_ca_certs=FILE names an authority",
                                   X509_verify_cert_error_string(verdict)));
    }
    fail("TLS");
}

void TlsSession::check_name() const {
    X509* certificate = SSL_get0_peer_certificate(ssl_.get());
    const auto is_named = [certificate](const std::string& host) {
        return (is_address(host) ? X509_check_ip_asc(certificate, host.c_str(), 0)
                                 : X509_check_host(certificate, host.data(), host.size(),
                                                   X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, nullptr)) == 1;
    };
    if (certificate == nullptr || std::ranges::none_of(hosts_, is_named)) {
        throw TlsError(fmt::format("its certificate is not for {}", hosts_.front()));
    }
}

void TlsSession::drain(std::string& wire) {
    BIO* output = SSL_get_wbio(ssl_.get());
    const std::size_t size = BIO_ctrl_pending(output);
    wire.resize(wire.size() + size);
    BIO_read(output, wire.data() + wire.size() - size, static_cast<int>(size));
}

}  // namespace groundgate::gateway
