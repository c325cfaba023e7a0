using System.Net.Http.Headers;
using System.Text;
using System.Text.Json;

namespace Queuestone.Http;

/// <summary>The control API below one path. The fields of a call's parts go into its body, or else its query.</summary>
internal sealed class Api(Uri origin, string? token, HttpClient http, string basePath = "/_api")
{
    public Uri Origin => origin;

    public HttpClient Http => http;

    public static string Segment(string name)
    {
        // An empty one would turn the deletion of one thing into the deletion of all.
        if (name == "") throw new QueuestoneException("NotFound", "Nothing is named \"\".");
        // A URL loses the segments "." and "..", so the API takes a name of dots with one more "@" in front.
        var isDots = name.EndsWith('.') && name.TrimStart('@').Trim('.') == "";
        return "/" + Uri.EscapeDataString(isDots ? "@" + name : name);
    }

    public Api Under(string path) => new(origin, token, http, basePath + path);

    public Task<T> GetAsync<T>(string path, CancellationToken cancellationToken, params object?[] parts) =>
        CallAsync<T>(HttpMethod.Get, path, cancellationToken, parts);

    public Task<T> PostAsync<T>(string path, CancellationToken cancellationToken, params object?[] parts) =>
        CallAsync<T>(HttpMethod.Post, path, cancellationToken, parts);

    public Task DeleteAsync(string path, CancellationToken cancellationToken, params object?[] parts) =>
        CallAsync<Nothing>(HttpMethod.Delete, path, cancellationToken, parts);

    public async Task<T> CallAsync<T>(HttpMethod method, string path, CancellationToken cancellationToken, params object?[] parts)
    {
        using var request = RequestFor(method, path, parts);
        try
        {
            using var response = await http.SendAsync(request, cancellationToken).ConfigureAwait(false);
            return Read<T>(response);
        }
        catch (HttpRequestException error)
        {
            throw Unreachable(method, error);
        }
    }

    /// <summary>For members that cannot be async, such as those of a TimeProvider.</summary>
    public T Call<T>(HttpMethod method, string path, params object?[] parts)
    {
        using var request = RequestFor(method, path, parts);
        try
        {
            using var response = http.Send(request);
            return Read<T>(response);
        }
        catch (HttpRequestException error)
        {
            throw Unreachable(method, error);
        }
    }

    private HttpRequestMessage RequestFor(HttpMethod method, string path, object?[] parts)
    {
        var fields = Json.Merge(parts);
        var hasBody = method == HttpMethod.Post || method == HttpMethod.Put;
        var query = hasBody || fields.Count == 0
            ? ""
            : "?" + string.Join('&', fields.Select(field => $"{field.Key}={Uri.EscapeDataString(field.Value.ToString())}"));
        return new HttpRequestMessage(method, new Uri(origin, basePath + path + query))
        {
            Headers = { Authorization = token is null ? null : new AuthenticationHeaderValue("Bearer", token) },
            Content = hasBody ? new StringContent(JsonSerializer.Serialize(fields), Encoding.UTF8, "application/json") : null,
        };
    }

    private T Read<T>(HttpResponseMessage response)
    {
        if (response.Content.Headers.ContentType?.MediaType != "application/json")
            throw new QueuestoneException("Unreachable", $"The server at {origin} has no control API. Is that Queuestone's main port?");
        var content = response.Content.ReadAsStream();
        if (response.IsSuccessStatusCode) return JsonSerializer.Deserialize<T>(content, Json.Options)!;
        throw JsonSerializer.Deserialize<ErrorAnswer>(content, Json.Options)?.Error is { } error
            ? new QueuestoneException(error.Code, error.Message) { Reason = error.Reason, Path = error.Path }
            : new QueuestoneException("Unreachable", $"{origin} answered {(int)response.StatusCode}.");
    }

    private QueuestoneException Unreachable(HttpMethod method, HttpRequestException error)
    {
        var isInDoubt = method != HttpMethod.Get && error.HttpRequestError is HttpRequestError.ResponseEnded or HttpRequestError.Unknown;
        var doubt = isInDoubt ? " No answer came, so the action may have happened." : "";
        return new("Unreachable", $"Cannot reach Queuestone at {origin}: {error.GetBaseException().Message}{doubt}", error);
    }

    private sealed record ErrorAnswer(Refusal? Error);

    private sealed record Refusal(string Code, string Message, string? Reason, string? Path);
}

internal sealed record Nothing;

internal sealed record Created(string Id);
