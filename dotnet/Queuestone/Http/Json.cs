using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Text.Json.Serialization.Metadata;

namespace Queuestone.Http;

/// <summary>The control API's JSON. This package's types get its names, and the user's keep their own.</summary>
internal static class Json
{
    public static readonly JsonSerializerOptions Options = new()
    {
        TypeInfoResolver = new DefaultJsonTypeInfoResolver { Modifiers = { Adapt } },
        Converters =
        {
            new DurationConverter(),
            new JsonStringEnumConverter<Effect>(JsonNamingPolicy.KebabCaseLower),
            new JsonStringEnumConverter<MessageState>(JsonNamingPolicy.KebabCaseLower),
        },
    };

    /// <summary>The fields of all the parts, without those that are null.</summary>
    public static Dictionary<string, JsonNode> Merge(object?[] parts)
    {
        var fields = new Dictionary<string, JsonNode>();
        foreach (var part in parts.OfType<object>())
        {
            var members = JsonSerializer.SerializeToNode(part, Options) as JsonObject
                ?? throw new ArgumentException($"An object with properties is needed here, and not a {part.GetType().Name}.");
            foreach (var (name, value) in members)
            {
                if (value is not null) fields[name] = value;
            }
        }
        return fields;
    }

    private static void Adapt(JsonTypeInfo type)
    {
        foreach (var property in type.Properties)
        {
            if (type.Type.Assembly == typeof(Json).Assembly)
            {
                if (property.AttributeProvider?.IsDefined(typeof(JsonPropertyNameAttribute), false) != true)
                    property.Name = JsonNamingPolicy.CamelCase.ConvertName(property.Name);
                property.ShouldSerialize = (_, value) => value is not null;
            }
            if (property.Name == "json") property.CustomConverter = new PayloadConverterFactory();
        }
    }

    /// <summary>The API takes a duration as text, and gives one as a number of milliseconds.</summary>
    private sealed class DurationConverter : JsonConverter<TimeSpan>
    {
        public override TimeSpan Read(ref Utf8JsonReader reader, Type type, JsonSerializerOptions options) =>
            TimeSpan.FromMilliseconds(reader.GetDouble());

        public override void Write(Utf8JsonWriter writer, TimeSpan value, JsonSerializerOptions options) =>
            writer.WriteStringValue(value == Timeout.InfiniteTimeSpan
                ? "never"
                : FormattableString.Invariant($"{(long)Math.Ceiling(value.TotalMilliseconds)}ms"));
    }

    /// <summary>A message's JSON is written as the user's own code would write it, with none of the above.</summary>
    private sealed class PayloadConverterFactory : JsonConverterFactory
    {
        public override bool CanConvert(Type type) => true;

        public override JsonConverter CreateConverter(Type type, JsonSerializerOptions options) =>
            (JsonConverter)Activator.CreateInstance(typeof(PayloadConverter<>).MakeGenericType(type))!;
    }

    private sealed class PayloadConverter<T> : JsonConverter<T>
    {
        public override T? Read(ref Utf8JsonReader reader, Type type, JsonSerializerOptions options) =>
            JsonSerializer.Deserialize<T>(ref reader);

        public override void Write(Utf8JsonWriter writer, T value, JsonSerializerOptions options) =>
            JsonSerializer.Serialize(writer, value);
    }
}
