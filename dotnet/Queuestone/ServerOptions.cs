namespace Queuestone;

/// <summary>A running server. The defaults are QUEUESTONE_URL, QUEUESTONE_TOKEN and QUEUESTONE_CA_FILE.</summary>
public sealed class ServerOptions
{
    public Uri? Url { get; init; }

    /// <summary>The control API's token, if the server needs one.</summary>
    public string? Token { get; init; }

    /// <summary>A file with the certificate to trust, in PEM.</summary>
    public string? CaFile { get; init; }
}
