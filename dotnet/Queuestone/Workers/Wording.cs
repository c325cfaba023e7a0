namespace Queuestone;

/// <summary>Values and errors as short text for a run's story.</summary>
internal static class Wording
{
    public const int MaxTextLength = 1000;
    private const int MaxValueLength = 100;

    public static string Shorten(string text, int length = MaxTextLength) => text.Length <= length ? text : text[..(length - 1)] + "…";

    public static string Describe(Exception error, int length = MaxTextLength) => Shorten($"{error.GetType().Name}: {error.Message}", length);

    public static string DescribeValues(IEnumerable<object?> values) =>
        Shorten(string.Join(", ", values.Where(value => value is not CancellationToken).Select(DescribeValue)), MaxValueLength);

    private static string DescribeValue(object? value) => value switch
    {
        null => "null",
        string text => $"\"{text}\"",
        _ => FormattableString.Invariant($"{value}"),
    };
}
