
#include "gateway/redis/url.hpp"

#include <gmock/gmock.h>

#include "test/support/plugin_folder.hpp"

namespace groundgate::gateway {
namespace {

using test::error_of;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(RedisUrl, HasUserPasswordHostPortAndDatabase) {
    const RedisUrl url = RedisUrl::parse("redis://ops:p%40ss:w/rd@[::1]:7000/3");
    EXPECT_EQ(url.user, "ops");
    EXPECT_EQ(url.password, "p@ss:w/rd");
    EXPECT_EQ(url.endpoint.host, "::1");
    EXPECT_EQ(url.shown(), "redis://[::1]:7000/3");
}

TEST(RedisUrl, NeedsOnlyAHost) {
    EXPECT_EQ(RedisUrl::parse("redis://localhost/").shown(), "redis://localhost:6379");
    EXPECT_EQ(RedisUrl::parse("redis://secret@localhost").password, "secret");
}

TEST(RedisUrl, TakesTlsFilesAndSeveralNodes) {
    const RedisUrl url = RedisUrl::parse("rediss://a:1,[::1]:2,c?ssl_ca_certs=/etc/my%20ca.pem&ssl_certfile=me.pem");
    EXPECT_EQ(url.shown(), "rediss://a:1");
    EXPECT_EQ(url.other_nodes, (std::vector<Endpoint>{{"::1", 2}, {"c", 6379}}));
    EXPECT_EQ(url.tls.value_or(TlsFiles()).authorities, "/etc/my ca.pem");
    EXPECT_EQ(url.tls.value_or(TlsFiles()).certificate, "me.pem");
    EXPECT_THAT(error_of([] { RedisUrl::parse("redis://a?ssl_ca_certs=x"); }), HasSubstr("only a rediss:// URL"));
}

TEST(RedisUrl, IsRefusedWithoutShowingThePassword) {
    for (const char* text : {"localhost:6379", "http://:secret@h", "redis://:secret@", "redis://:secret@h:0",
                             "redis://:secret%@h", "redis://:secret@h/x"}) {
        EXPECT_THAT(error_of([&] { RedisUrl::parse(text); }),
                    AllOf(HasSubstr("write redis://"), Not(HasSubstr("secret"))))
            << text;
    }
}

}  // namespace
}  // namespace groundgate::gateway
