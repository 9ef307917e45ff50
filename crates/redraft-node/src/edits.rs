//! The edits. `Session` and `Transaction` both have them, from one definition.

use napi::bindgen_prelude::*;
use napi_derive::napi;

use crate::{
    calls::{optional, parse, switch, throwing},
    options::{EditOptions, WriteOptions},
    report::Outcome,
    session::Session,
    transaction::Transaction,
};

fn bytes(content: Either<String, Uint8Array>) -> Vec<u8> {
    match content {
        Either::A(text) => text.into(),
        Either::B(bytes) => bytes.to_vec(),
    }
}

/// Each is handed to the class's `apply`, with a tool's name.
macro_rules! edits {
    ($class:ident, $result:tt) => {
        #[napi]
        impl $class {
            /// Makes a new file, with its directories. An existing one is `already_exists`.
            #[napi]
            pub fn create<'e>(
                &self,
                env: &'e Env,
                path: String,
                content: Either<String, Uint8Array>,
                #[napi(ts_arg_type = "{ mode?: number }")] options: Option<Unknown<'static>>,
            ) -> Result<PromiseRaw<'e, $result>> {
                let (bytes, options) = (bytes(content), optional::<WriteOptions>(env, options)?);
                self.apply(env, "create", move |step| {
                    step.create(&path, bytes)?;
                    options.mode.map_or(Ok(()), |mode| step.set_mode(&path, mode))
                })
            }

            /// Stores `content` byte for byte, a string as UTF-8.
            #[napi]
            pub fn write<'e>(
                &self,
                env: &'e Env,
                path: String,
                content: Either<String, Uint8Array>,
                #[napi(ts_arg_type = "WriteOptions")] options: Option<Unknown<'static>>,
            ) -> Result<PromiseRaw<'e, $result>> {
                let (bytes, options) = (bytes(content), optional::<WriteOptions>(env, options)?);
                self.apply(env, "write", move |step| {
                    options.if_version.map_or(Ok(()), |version| step.require_version(&path, &version))?;
                    step.write(&path, bytes)?;
                    options.mode.map_or(Ok(()), |mode| step.set_mode(&path, mode))
                })
            }

            /// Replaces the one occurrence of `old`, or `all`. The file keeps its encoding, line endings and mode.
            #[napi]
            pub fn replace<'e>(
                &self,
                env: &'e Env,
                path: String,
                old: String,
                text: String,
                #[napi(ts_arg_type = "{ all?: boolean }")] options: Option<Unknown<'static>>,
            ) -> Result<PromiseRaw<'e, $result>> {
                let all = switch(env, options, "all")?;
                self.apply(env, "replace", move |step| match all {
                    true => step.replace_all(path, &old, &text),
                    false => step.replace(path, &old, &text),
                })
            }

            /// Merges a lazy edit: changed lines with some context, and `// ... existing code ...` for the rest.
            #[napi]
            pub fn edit<'e>(
                &self,
                env: &'e Env,
                path: String,
                code: String,
                #[napi(ts_arg_type = "EditOptions")] options: Option<Unknown<'static>>,
            ) -> Result<PromiseRaw<'e, $result>> {
                let edit = throwing(env, optional::<EditOptions>(env, options)?.build(code))?;
                self.apply(env, "edit", move |step| step.edit(path, edit))
            }

            /// Applies a unified diff or a V4A patch, to any number of files.
            #[napi]
            pub fn patch<'e>(
                &self,
                env: &'e Env,
                content: Either<String, Uint8Array>,
            ) -> Result<PromiseRaw<'e, $result>> {
                let patch = bytes(content);
                self.apply(env, "patch", move |step| step.patch(patch))
            }

            /// Sets a file's permission bits, such as `0o755`.
            #[napi]
            pub fn set_mode<'e>(
                &self,
                env: &'e Env,
                path: String,
                #[napi(ts_arg_type = "number")] mode: Unknown<'static>,
            ) -> Result<PromiseRaw<'e, $result>> {
                let mode = parse(env, mode)?;
                self.apply(env, "set_mode", move |step| step.set_mode(path, mode))
            }

            /// Makes a directory and its parents. One that exists is fine.
            #[napi]
            pub fn create_dir<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, $result>> {
                self.apply(env, "create_dir", move |step| step.create_dir(path))
            }

            /// Deletes a file or a link or, with `recursive`, a directory.
            #[napi]
            pub fn delete<'e>(
                &self,
                env: &'e Env,
                path: String,
                #[napi(ts_arg_type = "{ recursive?: boolean }")] options: Option<Unknown<'static>>,
            ) -> Result<PromiseRaw<'e, $result>> {
                let recursive = switch(env, options, "recursive")?;
                self.apply(env, "delete", move |step| if recursive { step.delete_all(path) } else { step.delete(path) })
            }

            /// Moves a file, link or directory. The target must not exist.
            #[napi]
            pub fn rename<'e>(&self, env: &'e Env, source: String, target: String) -> Result<PromiseRaw<'e, $result>> {
                self.apply(env, "move", move |step| step.rename(source, target))
            }
        }
    };
}

edits!(Session, Outcome);
edits!(Transaction, ());
