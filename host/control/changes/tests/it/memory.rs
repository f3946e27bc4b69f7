//! A database in memory, for a process that may be killed between any two things that it does.

use std::sync::Arc;

use async_trait::async_trait;
use indexmap::IndexMap;
use netsluice_store::{
    Attachment, Database, Expected, Object, Put, Result, Scope, StoreError, Usage, Write,
};
use parking_lot::Mutex;

/// How many more writes and device steps the process gets. After those, nothing that it does has any effect.
#[derive(Clone, Default)]
pub struct Life(Arc<Mutex<Option<usize>>>);

impl Life {
    pub fn end_after(&self, events: usize) {
        *self.0.lock() = Some(events);
    }

    pub fn renew(&self) {
        *self.0.lock() = None;
    }

    pub fn has_ended(&self) -> bool {
        *self.0.lock() == Some(0)
    }

    pub fn spend(&self) -> bool {
        self.0
            .lock()
            .as_mut()
            .is_none_or(|left| std::mem::replace(left, left.saturating_sub(1)) > 0)
    }
}

#[derive(Clone, Default)]
pub struct Memory {
    pub life: Life,
    objects: Arc<Mutex<IndexMap<[String; 3], Put>>>,
}

fn place(scope: &Scope, key: &str) -> [String; 3] {
    [scope.kind.clone(), scope.owner.clone(), key.to_owned()]
}

#[async_trait]
impl Database for Memory {
    async fn get(&self, scope: &Scope, key: &str) -> Result<Option<String>> {
        Ok(self.objects.lock().get(&place(scope, key)).map(|it| it.value.clone()))
    }

    async fn attachment(&self, scope: &Scope, key: &str) -> Result<Option<Attachment>> {
        Ok(self.objects.lock().get(&place(scope, key)).and_then(|it| it.attachment.clone()))
    }

    async fn write(&self, scope: &Scope, writes: Vec<Write>) -> Result<bool> {
        if !self.life.spend() {
            return Err(StoreError::Damaged("the process is dead".into()));
        }
        let mut objects = self.objects.lock();
        let is_expected = |write: &Write| match &write.expected {
            Expected::Anything => true,
            Expected::Exactly(value) => {
                objects.get(&place(scope, &write.key)).map(|it| &it.value) == value.as_ref()
            }
        };
        if !writes.iter().all(is_expected) {
            return Ok(false);
        }
        for Write { key, put, .. } in writes {
            match put {
                Some(put) => objects.insert(place(scope, &key), put),
                None => objects.shift_remove(&place(scope, &key)),
            };
        }
        Ok(true)
    }

    async fn all(&self, kind: &str) -> Result<Vec<Object<String>>> {
        let object = |([_, owner, key], put): (&[String; 3], &Put)| Object {
            owner: owner.clone(),
            key: key.clone(),
            value: put.value.clone(),
        };
        Ok(self.objects.lock().iter().filter(|(it, _)| it[0] == kind).map(object).collect())
    }

    async fn keys(&self, _: &Scope, _: &str) -> Result<Vec<String>> {
        unreachable!("no job lists keys")
    }

    async fn usage(&self, _: &Scope) -> Result<Usage> {
        unreachable!("no job has a quota")
    }

    async fn trim(&self, _: &Scope, _: u32) -> Result<()> {
        unreachable!("no job has a quota")
    }
}
