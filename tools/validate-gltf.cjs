#!/usr/bin/env node
// Runs the Khronos validator on self-contained glTF files, and prints each error.
// It exits with 1 if there are any, and with 3 if the validator is not on NODE_PATH.
// Usage: ./dev with node tools/validate-gltf.cjs FILE...

const { readFileSync } = require("node:fs");

const ERROR = 0;

function loadValidator() {
    try {
        return require("gltf-validator");
    } catch {
        console.error("the npm package gltf-validator is not installed. Run this through ./dev with");
        process.exit(3);
    }
}

async function errorsIn(validator, file) {
    try {
        const report = await validator.validateBytes(new Uint8Array(readFileSync(file)), { maxIssues: 0 });
        const errors = report.issues.messages.filter((issue) => issue.severity === ERROR);
        return errors.map((issue) => `${issue.code} at ${issue.pointer ?? issue.offset}: ${issue.message}`);
    } catch (failure) {
        return [String(failure)];
    }
}

async function main() {
    const validator = loadValidator();
    for (const file of process.argv.slice(2)) {
        for (const error of await errorsIn(validator, file)) {
            console.log(`${file}: ${error}`);
            process.exitCode = 1;
        }
    }
}

main();
