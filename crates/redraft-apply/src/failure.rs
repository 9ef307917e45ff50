//! The ways an attempt fails: which are worth another, and how each is explained.

use std::time::Duration;
use std::{error, fmt, iter};

use async_openai::error::OpenAIError;
use http::StatusCode;

use crate::redact::Redactor;
use crate::transport::MAX_BODY_MIB;
use crate::{Provider, Service};

const TOO_LONG: &str = "The file is too long for this model. Merge locally, or replace exact text instead.";

/// Every string in here is foreign text, which may echo the key or the file. Only `describe` shows it, redacted.
pub(crate) enum Failure {
    Setup { cause: String },
    Unreachable { cause: String },
    Disconnected { cause: String },
    TimedOut,
    Status { code: StatusCode, retry_after: Option<Duration>, said: Option<String> },
    ErrorInReply { code: Option<StatusCode>, said: Option<String> },
    CutOff,
    Oversized,
    NotACompletion,
    Empty,
    OutputLimit,
    Unfinished { reason: Option<String> },
}

impl Failure {
    pub(crate) fn setup(error: impl error::Error) -> Failure {
        Failure::Setup { cause: root_cause(&error) }
    }

    /// An unreachable service is not tried again, so that an offline machine moves on at once.
    pub(crate) fn is_transient(&self) -> bool {
        match self.code() {
            Some(code) => matches!(code, 408 | 429 | 500 | 502..=504 | 520..=529),
            None => matches!(
                self,
                Failure::Disconnected { .. } | Failure::ErrorInReply { .. } | Failure::CutOff | Failure::Empty
            ),
        }
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        match self {
            Failure::Status { retry_after, .. } => *retry_after,
            _ => None,
        }
    }

    fn code(&self) -> Option<u16> {
        match self {
            Failure::Status { code, .. } | Failure::ErrorInReply { code: Some(code), .. } => Some(code.as_u16()),
            _ => None,
        }
    }

    /// The rest of a sentence that starts with the service's name.
    pub(crate) fn describe(&self, provider: &Provider, redactor: &Redactor) -> String {
        let quote = |text: Option<&String>| text.map(|text| format!(": {}", redactor.clean(text))).unwrap_or_default();
        match self {
            Failure::Setup { cause } => format!("could not be called{}", quote(Some(cause))),
            Failure::Unreachable { cause } => {
                format!("could not be reached at {}{}", provider.base_url.origin(), quote(Some(cause)))
            }
            Failure::Disconnected { cause } => format!("broke off the exchange{}", quote(Some(cause))),
            Failure::TimedOut => format!("timed out after {} s", provider.timeout.as_secs_f64()),
            Failure::Status { code, said, .. } => format!("answered HTTP {}{}", code.as_u16(), quote(said.as_ref())),
            Failure::ErrorInReply { code: Some(code), said } => {
                format!("reported error {}{}", code.as_u16(), quote(said.as_ref()))
            }
            Failure::ErrorInReply { code: None, said } => format!("reported an error{}", quote(said.as_ref())),
            Failure::CutOff => "sent a reply that was cut off".into(),
            Failure::Oversized => format!("sent a reply of more than {MAX_BODY_MIB} MiB"),
            Failure::NotACompletion => "sent a reply that is not a chat completion".into(),
            Failure::Empty => "sent an empty reply".into(),
            Failure::OutputLimit => "stopped at the model's output limit".into(),
            Failure::Unfinished { reason } => format!("did not finish its reply{}", quote(reason.as_ref())),
        }
    }

    pub(crate) fn hint(&self, service: Service) -> String {
        let base_url = service.variable("BASE_URL");
        let says = |phrases: &[&str]| match self {
            Failure::Status { said: Some(said), .. } | Failure::ErrorInReply { said: Some(said), .. } => {
                phrases.iter().any(|phrase| said.to_lowercase().contains(phrase))
            }
            _ => false,
        };
        match (self, self.code()) {
            _ if says(&["data policy"]) => {
                "Redraft asks for a host that does not collect data, and the account's privacy settings leave none for this model. Check those, use Morph's own key, or merge locally.".into()
            }
            _ if says(&["context length", "context_length", "context window"]) => TOO_LONG.into(),
            (_, Some(300..=399)) => format!("Redirects are not followed. Set {base_url} to the final address."),
            (_, Some(400 | 404)) => format!("Check the model's name and {base_url}."),
            (_, Some(401 | 403)) => format!("Check {} and what its account may use.", service.variable("API_KEY")),
            (_, Some(402)) => format!("Add credit to the {} account, or merge locally.", service.name()),
            (_, Some(413)) | (Failure::OutputLimit, _) => TOO_LONG.into(),
            (Failure::Setup { .. }, _) => "Check the system's CA certificates and its limit on open files.".into(),
            (Failure::Unreachable { .. }, _) => format!("Check the network and {base_url}, or merge locally."),
            (Failure::TimedOut, _) => "Raise REDRAFT_PROVIDER_TIMEOUT (seconds), or merge locally.".into(),
            (Failure::Oversized | Failure::NotACompletion, _) => format!("Check that {base_url} names the API."),
            _ => "Try again later, or merge locally.".into(),
        }
    }
}

/// The outer errors only repeat the URL.
fn root_cause(error: &dyn error::Error) -> String {
    iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Failure {
        let error = error.without_url();
        if error.is_timeout() {
            Failure::Unreachable { cause: "connecting timed out".into() }
        } else if error.is_connect() {
            Failure::Unreachable { cause: root_cause(&error) }
        } else if error.is_builder() {
            Failure::setup(error)
        } else {
            Failure::Disconnected { cause: root_cause(&error) }
        }
    }
}

// A failure passes through `async-openai` in a box, and is unwrapped on the other side.
impl From<Failure> for OpenAIError {
    fn from(failure: Failure) -> OpenAIError {
        OpenAIError::Boxed(Box::new(Sealed(failure)))
    }
}

impl From<OpenAIError> for Failure {
    fn from(error: OpenAIError) -> Failure {
        match error {
            OpenAIError::Boxed(boxed) => boxed.downcast::<Sealed>().map_or(Failure::NotACompletion, |sealed| sealed.0),
            OpenAIError::Reqwest(error) => error.into(),
            _ => Failure::NotACompletion,
        }
    }
}

/// An error that shows nothing of its failure, should the library log it.
#[derive(thiserror::Error)]
#[error("the call failed")]
struct Sealed(Failure);

impl fmt::Debug for Sealed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
