// In production this calls a mail service, which sends one mail for each key.
exports.send = async (key, text) => console.log(`Mail ${key}: ${text}`);
