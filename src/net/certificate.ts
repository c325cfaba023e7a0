import { generateKeyPairSync, X509Certificate } from "node:crypto";
import fs from "node:fs";
import { isIP } from "node:net";
import { hostname } from "node:os";
import path from "node:path";
import { createSecureContext, type SecureContextOptions } from "node:tls";
import { messageOf, UsageError } from "../util/errors";
import { randomBytes } from "../util/random";
import { realNow } from "../util/real-time";
import { DAY } from "../util/units";

export interface CertificateFiles {
  /** A PEM certificate, with `key`; or a PFX file, without. */
  cert: string;
  key?: string;
  /** The password of the PFX file or of the key. */
  password?: string;
}

export interface Certificate {
  tls: SecureContextOptions;
  /** What a client must trust, in PEM. */
  pem: string;
  /** Where `pem` is kept, if we made it and keep it. */
  file?: string;
}

/** Apple's systems refuse a server certificate that lasts longer than 825 days. */
const LIFETIME_MS = 800 * DAY;
const RENEW_BEFORE_MS = 7 * DAY;
const LOCAL_NAMES = [
  "localhost",
  "*.queue.localhost",
  "127.0.0.1",
  "::1",
  "host.docker.internal",
  "queuestone",
];

export function loadCertificate({ cert, key, password }: CertificateFiles): Certificate {
  try {
    const content = fs.readFileSync(cert);
    const files = key === undefined ? { pfx: content } : { cert: content, key: fs.readFileSync(key) };
    const tls = { ...files, passphrase: password };
    // The context is the only part of Node that can take a certificate out of a PFX file.
    const context = createSecureContext(tls).context as { getCertificate(): Buffer };
    return {
      tls,
      pem: key === undefined ? new X509Certificate(context.getCertificate()).toString() : content.toString(),
    };
  } catch (error) {
    throw new UsageError(
      `Cannot use the certificate ${cert}: ${messageOf(error)}. Give a PEM certificate with --cert and its key ` +
        "with --key, or a PFX file with --cert and its password with --pwd.",
    );
  }
}

/** Reuses the one in `directory`, so that a user has to trust it only once. */
export async function selfSignedCertificate(
  host: string,
  directory: string | undefined,
): Promise<Certificate> {
  const names = [...new Set([...LOCAL_NAMES, ...(host === "0.0.0.0" || host === "::" ? [] : [host])])];
  if (directory === undefined) return generate(names);

  const files = {
    cert: path.join(directory, "certificate.pem"),
    key: path.join(directory, "certificate.key"),
  };
  if (!fs.existsSync(files.key) || !fs.existsSync(files.cert) || !isStillGood(files.cert, names.at(-1)!)) {
    const { tls, pem } = await generate(names);
    fs.writeFileSync(files.key, tls.key as string, { mode: 0o600 });
    fs.writeFileSync(files.cert, pem);
  }
  return { ...loadCertificate(files), file: files.cert };
}

function isStillGood(file: string, name: string): boolean {
  try {
    const certificate = new X509Certificate(fs.readFileSync(file));
    const coversName = isIP(name) ? certificate.checkIP(name) : certificate.checkHost(name);
    return coversName !== undefined && Date.parse(certificate.validTo) > realNow() + RENEW_BEFORE_MS;
  } catch {
    return false;
  }
}

async function generate(names: string[]): Promise<Certificate> {
  const { pki, md } = (await import("node-forge")).default;
  const { publicKey, privateKey } = generateKeyPairSync("rsa", {
    modulusLength: 2048,
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
  const certificate = pki.createCertificate();
  const subject = [{ name: "commonName", value: `Queuestone ${randomBytes(4).toString("hex")}` }];
  const altNames = [...names, hostname()].map((name) =>
    isIP(name) ? { type: 7, ip: name } : { type: 2, value: name },
  );
  certificate.publicKey = pki.publicKeyFromPem(publicKey);
  certificate.serialNumber = `01${randomBytes(15).toString("hex")}`;
  certificate.validity = {
    notBefore: new Date(realNow() - DAY),
    notAfter: new Date(realNow() + LIFETIME_MS),
  };
  certificate.setSubject(subject);
  certificate.setIssuer(subject);
  certificate.setExtensions([
    // Not an authority, so trusting it lets its key vouch for no other site.
    { name: "basicConstraints", cA: false },
    { name: "extKeyUsage", serverAuth: true },
    { name: "subjectAltName", altNames },
  ]);
  certificate.sign(pki.privateKeyFromPem(privateKey), md.sha256.create());
  const pem = pki.certificateToPem(certificate);
  return { tls: { cert: pem, key: privateKey }, pem };
}
