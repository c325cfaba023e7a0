using System.Collections.Concurrent;
using System.Security.Cryptography.X509Certificates;

namespace Queuestone.Http;

internal static class HttpClients
{
    private static readonly ConcurrentDictionary<string, HttpClient> ByCaFile = new();

    /// <summary>It has no time limit, since calls wait for their turn, and no proxy, which would see the token.</summary>
    public static HttpClient Trusting(string? caFile) => ByCaFile.GetOrAdd(caFile ?? "", Create);

    private static HttpClient Create(string caFile)
    {
        var handler = new SocketsHttpHandler
        {
            UseProxy = false,
            UseCookies = false,
            AllowAutoRedirect = false,
            // Less than the server's, so that no request is sent on a connection that it is closing.
            PooledConnectionIdleTimeout = TimeSpan.FromSeconds(4),
        };
        if (caFile != "")
        {
            var policy = new X509ChainPolicy
            {
                TrustMode = X509ChainTrustMode.CustomRootTrust,
                RevocationMode = X509RevocationMode.NoCheck,
            };
            policy.CustomTrustStore.ImportFromPemFile(caFile);
            handler.SslOptions.CertificateChainPolicy = policy;
        }
        return new HttpClient(handler) { Timeout = Timeout.InfiniteTimeSpan };
    }
}
