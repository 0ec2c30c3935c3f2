#!/usr/bin/env node
// @ts-check

// Type-checks TypeScript projects and prints one JSON record for each finding,
// for the records-jsonl parser. Unlike tsc it takes several projects at once,
// parses the files that they share only once, and keeps related spans.
//
//     node collect-tsc.js --projects ./packages/a ./packages/b
//
// It exits 1 if it found an error and 2 if it could not check. It runs as an
// ES module or as CommonJS, and needs the compiler API of TypeScript 5 or 6.

/** @typedef {typeof import("typescript")} TypeScript */
/** @typedef {import("typescript").Diagnostic} Diagnostic */
/** @typedef {import("typescript").SourceFile} SourceFile */
/** @typedef {{file?: string, line?: number, column?: number, message: string}} Span */

class Collector {
  failed = false;

  /** @type {Set<string>} */
  #printed = new Set();
  /** @type {Set<string>} */
  #checked = new Set();
  /** @type {Map<string, SourceFile | undefined>} */
  #sources = new Map();

  /** @param {TypeScript} ts */
  constructor(ts) {
    this.ts = ts;
  }

  /** @param {string} project a tsconfig file or its directory */
  check(project) {
    const { ts } = this;
    const file = ts.sys.resolvePath(ts.resolveProjectReferencePath({ path: project }));
    if (this.#checked.has(file)) return;
    this.#checked.add(file);

    const config = ts.getParsedCommandLineOfConfigFile(file, { noEmit: true }, {
      ...ts.sys,
      onUnRecoverableConfigFileDiagnostic(d) {
        throw new Error(ts.flattenDiagnosticMessageText(d.messageText, "\n"));
      },
    });
    if (!config) throw new Error(`cannot read ${file}`);
    // A file that only lists other projects would otherwise pass unchecked.
    if (config.fileNames.length === 0) config.projectReferences?.forEach((r) => this.check(r.path));

    // References are left out so that their sources are read, not stale output.
    const options = { ...config.options, composite: false, incremental: false, tsBuildInfoFile: undefined };
    const program = ts.createProgram({ rootNames: config.fileNames, options, host: this.#host(options) });
    const early = [
      ...ts.getConfigFileParsingDiagnostics(config),
      ...program.getOptionsDiagnostics(),
      ...program.getSyntacticDiagnostics(),
    ];
    // Type errors in code that did not parse are noise, so they are withheld.
    if (early.length > 0) this.#print({ incomplete: true });
    const found = early.length > 0 ? early : [...program.getGlobalDiagnostics(), ...program.getSemanticDiagnostics()];
    found.forEach((d) => this.#report(d));
  }

  /** @param {import("typescript").CompilerOptions} options */
  #host(options) {
    const host = this.ts.createCompilerHost(options);
    const parse = host.getSourceFile;
    // A source file remembers how it was bound, so only like settings share it.
    const settings = JSON.stringify(options, (key, value) => (/^(configFile|pathsBase|outDir|rootDir)/.test(key) ? undefined : value));
    host.getSourceFile = (name, ...rest) => {
      const key = `${name}\0${settings}`;
      if (!this.#sources.has(key)) this.#sources.set(key, parse(name, ...rest));
      return this.#sources.get(key);
    };
    return host;
  }

  /** @param {Diagnostic} d */
  #report(d) {
    const severity = ["warning", "error"][d.category] ?? "info";
    this.failed ||= severity === "error";
    this.#print({ ...this.#span(d), rule: `TS${d.code}`, severity, related: d.relatedInformation?.map((r) => this.#span(r)) });
  }

  /**
   * @param {import("typescript").DiagnosticRelatedInformation} d
   * @returns {Span}
   */
  #span(d) {
    const message = this.ts.flattenDiagnosticMessageText(d.messageText, "\n");
    if (!d.file) return { message };
    const { line, character } = d.file.getLineAndCharacterOfPosition(d.start ?? 0);
    return { file: d.file.fileName, line: line + 1, column: character + 1, message };
  }

  /** @param {object} record printed once, however many projects import its file */
  #print(record) {
    const line = JSON.stringify(record);
    if (!this.#printed.has(line)) console.log(line);
    this.#printed.add(line);
  }
}

/**
 * @param {string[]} args
 * @returns {Promise<number>} the exit status
 */
async function main([flag, ...projects]) {
  if (!["--project", "--projects"].includes(flag) || projects.length === 0) {
    throw new Error("usage: collect-tsc.js --project DIR | --projects DIR...");
  }
  const { default: ts } = await import("typescript");
  if (!ts.createProgram) throw new Error(`TypeScript ${ts.version} has no compiler API; use the tsc parser`);
  const collector = new Collector(ts);
  projects.forEach((project) => collector.check(project));
  return collector.failed ? 1 : 0;
}

main(process.argv.slice(2)).then(
  (status) => (process.exitCode = status),
  (/** @type {Error} */ error) => {
    console.error(`collect-tsc: ${error.message}`);
    process.exitCode = 2;
  },
);
