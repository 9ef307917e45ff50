//! Morph and OpenRouter as providers.

use std::sync::Arc;

use redraft_apply::{ErrorKind, Provider, Service};

use crate::base::{
    Code, Error, Result,
    provider::{MergeProvider, MergeRequest},
};

struct Remote(Provider);

impl MergeProvider for Remote {
    fn name(&self) -> &str {
        self.0.service().name()
    }

    fn merge(&self, request: &MergeRequest<'_>) -> Result<String> {
        self.0.merge(request.instructions, request.original, request.edit).map_err(convert)
    }
}

fn convert(error: redraft_apply::Error) -> Error {
    let code = match error.kind {
        ErrorKind::Config => Code::InvalidInput,
        ErrorKind::TooLong => Code::TooLarge,
        ErrorKind::Failed => Code::ProviderFailed,
    };
    Error::new(code, error.message, error.hint)
}

/// The services that have a key. One that is set up wrongly counts as having failed.
pub fn from_env(model: Option<&str>, failures: &mut Vec<(String, Error)>) -> Vec<Arc<dyn MergeProvider>> {
    let mut providers: Vec<Arc<dyn MergeProvider>> = Vec::new();
    for service in [Service::Morph, Service::OpenRouter] {
        match Provider::from_env(service) {
            Ok(Some(provider)) => {
                providers.push(Arc::new(Remote(model.into_iter().fold(provider, Provider::with_model))))
            }
            Ok(None) => {}
            Err(error) => failures.push((service.name().into(), convert(error))),
        }
    }
    providers
}
