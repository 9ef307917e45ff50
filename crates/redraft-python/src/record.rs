//! Makes read-only classes of Rust's results. A field becomes a Python value only when it is asked for.

use pyo3::{exceptions::PyBaseException, prelude::*, types::PyDict};
use serde::Serialize;

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

pub enum Held<T> {
    Live(T),
    /// What each field and method gave when it was pickled.
    Unpickled(Py<PyDict>),
}

impl<T> Held<T> {
    pub fn get<'py>(&self, py: Python<'py>, name: &str, live: impl FnOnce(&T) -> Object<'py>) -> Object<'py> {
        match self {
            Self::Live(value) => live(value),
            Self::Unpickled(members) => members.bind(py).as_any().get_item(name),
        }
    }
}

pub fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> Object<'py> {
    Ok(pythonize::pythonize(py, value)?)
}

/// A method that raised when it was pickled does so again.
pub fn or_raise(result: Bound<'_, PyAny>) -> Object<'_> {
    if result.is_instance_of::<PyBaseException>() { Err(PyErr::from_value(result)) } else { Ok(result) }
}

pub fn describe(record: &Bound<'_, PyAny>, fields: &[&str]) -> PyResult<String> {
    let show = |field: &&str| Ok(format!("{field}={}", record.getattr(*field)?.repr()?));
    let fields = fields.iter().map(show).collect::<PyResult<Vec<_>>>()?;
    Ok(format!("{}({})", record.get_type().name()?, fields.join(", ")))
}

pub fn are_equal(one: &Bound<'_, PyAny>, other: &Bound<'_, PyAny>, fields: &[&str]) -> PyResult<bool> {
    fields.iter().try_fold(true, |so_far, field| Ok(so_far && one.getattr(*field)?.eq(other.getattr(*field)?)?))
}

pub fn reduce<'py>(record: &Bound<'py, PyAny>, fields: &[&str], methods: &[&str]) -> Object<'py> {
    let (py, members) = (record.py(), PyDict::new(record.py()));
    fields.iter().try_for_each(|field| members.set_item(field, record.getattr(*field)?))?;
    for method in methods {
        let result =
            record.call_method0(*method).or_else(|raised| match raised.is_instance_of::<crate::calls::Error>(py) {
                true => Ok(raised.into_value(py).into_bound(py).into_any()),
                false => Err(raised),
            });
        members.set_item(method, result?)?;
    }
    pyo3::IntoPyObjectExt::into_bound_py_any((record.get_type(), (members,)), py)
}

/// Defines a class around the Rust value `it`. `plain` fields are as JSON has them, and the others are computed. `repr`
/// leaves out the `long` ones, and `==` the `loose` ones too. A `json` class also has `to_dict`.
macro_rules! record {
    ($name:ident($py:ident, $it:ident: $inner:ty) json plain $plain:tt $(with $with:tt)? $(long $long:tt)? $(loose $loose:tt)?) => {
        record!($name($py, $it: $inner) plain $plain $(with $with)? $(long $long)? $(loose $loose)?
            methods [to_dict: crate::record::plain($py, $it)?]);
    };
    ($name:ident($py:ident, $it:ident: $inner:ty) plain [$($plain:ident),*]
        $(with [$($with:ident: $with_value:expr),*])? $(long [$($long:ident: $long_value:expr),*])?
        $(loose [$($loose:ident: $loose_value:expr),*])? $(methods [$($method:ident: $result:expr),*])?) => {
        record!(@class $name($py, $it: $inner)
            [$($plain: crate::record::plain($py, &$it.$plain)?,)* $($($with: $with_value,)*)?
                $($($long: $long_value,)*)? $($($loose: $loose_value,)*)?]
            [$($($method: $result,)*)?]
            [$($plain,)* $($($with,)*)?] [$($plain,)* $($($with,)*)? $($($long,)*)?]);
    };
    (@class $name:ident($py:ident, $it:ident: $inner:ty) [$($field:ident: $value:expr,)*] [$($method:ident: $result:expr,)*]
        [$($shown:ident,)*] [$($compared:ident,)*]) => {
        #[pyclass(frozen, module = "redraft")]
        pub struct $name(crate::record::Held<$inner>);
        const _: () = assert!(align_of::<$name>() <= 16);

        impl From<$inner> for $name {
            fn from(value: $inner) -> Self {
                Self(crate::record::Held::Live(value))
            }
        }

        #[pymethods]
        impl $name {
            #[new]
            #[pyo3(signature = (pickled, /))]
            fn unpickle(pickled: Py<pyo3::types::PyDict>) -> Self {
                Self(crate::record::Held::Unpickled(pickled))
            }

            $(#[getter]
            fn $field<'py>(&self, $py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                self.0.get($py, stringify!($field), |$it| pyo3::IntoPyObjectExt::into_bound_py_any($value, $py))
            })*

            $(fn $method<'py>(&self, $py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                let live = |$it: &$inner| pyo3::IntoPyObjectExt::into_bound_py_any($result, $py);
                self.0.get($py, stringify!($method), live).and_then(crate::record::or_raise)
            })*

            fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
                crate::record::describe(this.as_any(), &[$(stringify!($shown)),*])
            }

            fn __eq__(this: &Bound<'_, Self>, other: &Bound<'_, Self>) -> PyResult<bool> {
                crate::record::are_equal(this.as_any(), other.as_any(), &[$(stringify!($compared)),*])
            }

            fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
                crate::record::reduce(this.as_any(), &[$(stringify!($field)),*], &[$(stringify!($method)),*])
            }
        }
    };
}
pub(crate) use record;
