using System.Runtime.CompilerServices;
using Azure;

namespace Conformance;

/// <summary>Assertions. One that fails ends the program, and so fails the Jest test that ran it.</summary>
internal static class Check
{
    public static void Equal<T>(T expected, T actual, [CallerArgumentExpression(nameof(actual))] string what = "")
    {
        if (!EqualityComparer<T>.Default.Equals(expected, actual))
        {
            throw new InvalidOperationException($"{what} is {actual}, not {expected}.");
        }
    }

    public static async Task<TError> Throws<TError>(Func<Task> call)
        where TError : Exception
    {
        try
        {
            await call();
        }
        catch (TError error)
        {
            return error;
        }
        throw new InvalidOperationException($"The call did not throw {typeof(TError).Name}.");
    }

    public static async Task Refused(string code, Func<Task> call) =>
        Equal(code, (await Throws<RequestFailedException>(call)).ErrorCode);
}
