#include "gateway/io/descriptor.hpp"

#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

#include <boost/asio/posix/stream_descriptor.hpp>

#include "gateway/io/asio_context.hpp"

namespace groundgate::gateway {

using boost::asio::posix::stream_descriptor;

std::span<char> read_buffer() {
    thread_local std::array<char, std::size_t{64} << 10> buffer;
    return buffer;
}

struct Descriptor::State : std::enable_shared_from_this<State> {
    explicit State(EventLoop& loop) : stream(loop.context().io) {}

    void wait(stream_descriptor::wait_type kind, Callback State::* slot, Callback ready) {
        if (!std::exchange(this->*slot, std::move(ready))) {
            stream.async_wait(kind, [weak = weak_from_this(), slot](boost::system::error_code) {
                if (const auto state = weak.lock()) {
                    std::exchange(state.get()->*slot, nullptr)();
                }
            });
        }
    }

    stream_descriptor stream;
    Callback on_readable;
    Callback on_writable;
};

void Descriptor::adopt(int descriptor) {
    check_call(descriptor, "cannot open it");
    close();
    state_ = std::make_shared<State>(loop_);
    boost::system::error_code error;
    if (state_->stream.assign(descriptor, error)) {
        ::close(descriptor);
        throw std::system_error(error.value(), std::generic_category(), "cannot wait on it");
    }
}

void Descriptor::close() {
    // A callback that is running holds the state, but the descriptor must go now.
    if (const auto state = std::exchange(state_, nullptr)) {
        state->stream = stream_descriptor(loop_.context().io);
    }
}

int Descriptor::get() const {
    return state_ ? state_->stream.native_handle() : -1;
}

void Descriptor::when_readable(Callback ready) {
    state_->wait(stream_descriptor::wait_read, &State::on_readable, std::move(ready));
}
void Descriptor::when_writable(Callback ready) {
    state_->wait(stream_descriptor::wait_write, &State::on_writable, std::move(ready));
}

void check_call(long result, const char* what) {
    if (result < 0) {
        throw std::system_error(errno, std::generic_category(), what);
    }
}

Transfer transfer_of(long result, accessors::ByteView bytes) {
    if (result >= 0) {
        return {.bytes = bytes.substr(0, result)};
    }
    return {.failure = errno == EAGAIN || errno == EINTR ? "" : std::generic_category().message(errno)};
}

}  // namespace groundgate::gateway
