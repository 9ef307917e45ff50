//! The crate's facade: a service with its key, address, model and time limit.

use std::time::Duration;

use secrecy::ExposeSecret;

use crate::base_url::BaseUrl;
use crate::key::Key;
use crate::redact::Redactor;
use crate::{Error, ErrorKind, Service, call, limits, request};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// A client for one service. It holds only settings, so it is cheap to make and to clone. `Debug` hides the key.
#[derive(Clone, Debug)]
pub struct Provider {
    pub(crate) service: Service,
    pub(crate) key: Key,
    pub(crate) base_url: BaseUrl,
    pub(crate) model: String,
    pub(crate) timeout: Duration,
}

impl Provider {
    /// A client with the service's default address and model. Whitespace around the key is dropped.
    pub fn new(service: Service, key: &str) -> Result<Provider, Error> {
        Ok(Provider {
            service,
            key: Key::parse(service, key)?,
            base_url: BaseUrl::parse(service, service.default_base_url())?,
            model: service.model_id(""),
            timeout: DEFAULT_TIMEOUT,
        })
    }

    /// Calls another address, which ends before `/chat/completions`. Plain HTTP is allowed only on loopback.
    pub fn with_base_url(self, url: &str) -> Result<Provider, Error> {
        Ok(Provider { base_url: BaseUrl::parse(self.service, url)?, ..self })
    }

    /// Chooses the model. `morph-v3-fast` and `morph/morph-v3-fast` mean the same on both services.
    pub fn with_model(self, model: &str) -> Provider {
        Provider { model: self.service.model_id(model), ..self }
    }

    /// Bounds a whole [`merge`](Self::merge), retries and waits included.
    pub fn with_timeout(self, whole_call: Duration) -> Provider {
        Provider { timeout: whole_call, ..self }
    }

    /// The service that this client calls.
    pub fn service(&self) -> Service {
        self.service
    }

    /// The model, as the service spells it.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// Asks the model to merge `update` into `code`, and returns its text untouched and unverified.
    ///
    /// Blocks the calling thread. It works inside and outside a tokio runtime, and from several threads at once.
    /// Input that cannot fit the model is refused with [`ErrorKind::TooLong`] before any connection.
    pub fn merge(&self, instructions: &str, code: &str, update: &str) -> Result<String, Error> {
        let prompt = request::prompt(instructions, code, update);
        let max_tokens = limits::check(&self.model, &prompt, code, update)?;
        call::complete(self, &request::body(self.service, &self.model, &prompt, max_tokens)).map_err(|gave_up| {
            let redactor = Redactor { key: self.key.secret.expose_secret(), prompt: &prompt };
            let mut message = format!("{} {}", self.service.name(), gave_up.last.describe(self, &redactor));
            if gave_up.attempts > 1 {
                message += &format!(" ({} attempts)", gave_up.attempts);
            }
            Error::new(ErrorKind::Failed, message, gave_up.last.hint(self.service))
        })
    }
}
