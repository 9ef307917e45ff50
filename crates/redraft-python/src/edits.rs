//! The edits, as Python spells them. `Session` and `Transaction` both have them, from one definition.

use pyo3::{exceptions::PyTypeError, prelude::*, pybacked::PyBackedBytes, types::PyString};
use redraft::LazyEdit;

use crate::calls::exception;

/// A file's content: `bytes` as they are, or a `str` as UTF-8.
pub fn content(given: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
    if let Ok(text) = given.cast::<PyString>() {
        return Ok(text.to_str()?.into());
    }
    let bytes = given.extract::<PyBackedBytes>().map_err(|_| PyTypeError::new_err("content must be str or bytes"))?;
    Ok(bytes.to_vec())
}

pub fn lazy_edit(code: String, instructions: &str, merger: &str, model: Option<&str>) -> PyResult<LazyEdit> {
    let edit = LazyEdit::new(code).instructions(instructions).merger(merger.parse().map_err(exception)?);
    Ok(model.into_iter().fold(edit, LazyEdit::model))
}

/// A class's `#[pymethods]`: the edits, each handed to its `apply` with a tool's name, and then its own methods.
macro_rules! methods_with_edits {
    (impl $class:ident -> $result:ty { $($own:tt)* }) => {
        #[pymethods]
        impl $class {
            #[pyo3(signature = (path, content, *, mode = None))]
            fn create(&self, path: PathBuf, content: &Bound<'_, PyAny>, mode: Option<u32>) -> PyResult<$result> {
                let bytes = crate::edits::content(content)?;
                self.apply(content.py(), "create", |step| {
                    step.create(&path, bytes)?;
                    mode.map_or(Ok(()), |mode| step.set_mode(&path, mode))
                })
            }

            #[pyo3(signature = (path, content, *, mode = None, if_version = None))]
            fn write(
                &self,
                path: PathBuf,
                content: &Bound<'_, PyAny>,
                mode: Option<u32>,
                if_version: Option<&str>,
            ) -> PyResult<$result> {
                let bytes = crate::edits::content(content)?;
                self.apply(content.py(), "write", |step| {
                    if_version.map_or(Ok(()), |version| step.require_version(&path, version))?;
                    step.write(&path, bytes)?;
                    mode.map_or(Ok(()), |mode| step.set_mode(&path, mode))
                })
            }

            #[pyo3(signature = (path, old, new, *, all = false))]
            fn replace(&self, py: Python<'_>, path: PathBuf, old: &str, new: &str, all: bool) -> PyResult<$result> {
                self.apply(py, "replace", |step| match all {
                    true => step.replace_all(path, old, new),
                    false => step.replace(path, old, new),
                })
            }

            #[pyo3(signature = (path, code, *, instructions = "", merger = "auto", model = None, reading = None))]
            #[expect(clippy::too_many_arguments, reason = "they are keyword arguments in Python")]
            fn edit(
                &self,
                py: Python<'_>,
                path: PathBuf,
                code: String,
                instructions: &str,
                merger: &str,
                model: Option<&str>,
                reading: Option<&str>,
            ) -> PyResult<$result> {
                let edit = crate::edits::lazy_edit(code, instructions, merger, model)?;
                let edit = reading.into_iter().fold(edit, redraft::LazyEdit::reading);
                self.apply(py, "edit", |step| step.edit(path, edit))
            }

            fn patch(&self, patch: &Bound<'_, PyAny>) -> PyResult<$result> {
                let bytes = crate::edits::content(patch)?;
                self.apply(patch.py(), "patch", |step| step.patch(bytes))
            }

            fn set_mode(&self, py: Python<'_>, path: PathBuf, mode: u32) -> PyResult<$result> {
                self.apply(py, "set_mode", |step| step.set_mode(path, mode))
            }

            fn create_dir(&self, py: Python<'_>, path: PathBuf) -> PyResult<$result> {
                self.apply(py, "create_dir", |step| step.create_dir(path))
            }

            #[pyo3(signature = (path, *, recursive = false))]
            fn delete(&self, py: Python<'_>, path: PathBuf, recursive: bool) -> PyResult<$result> {
                self.apply(py, "delete", |step| if recursive { step.delete_all(path) } else { step.delete(path) })
            }

            fn rename(&self, py: Python<'_>, source: PathBuf, target: PathBuf) -> PyResult<$result> {
                self.apply(py, "move", |step| step.rename(source, target))
            }

            $($own)*
        }
    };
}
pub(crate) use methods_with_edits;
