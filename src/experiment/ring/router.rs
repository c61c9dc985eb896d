//! Each key's servers by name, for `hashlab route`.

use std::ops::Range;

use indexmap::IndexSet;

use super::cluster::{Cluster, LISTS};
use crate::error::Result;
use crate::experiment::common::params::SEED;
use crate::experiment::{Context, Listing};
use crate::keys::{BATCH, BatchBuffer, Indices, TrialSeed};
use crate::scenario::{Case, Schema};
use crate::scheme::{Arrivals, BuildParams, Placement, Server};
use crate::text;

pub(crate) struct Router {
    pub listing: Listing,
    cluster: Cluster,
    servers: Vec<Server>,
}

/// Keys that wait to be routed together.
#[derive(Default)]
struct Waiting {
    bytes: Vec<u8>,
    spans: Vec<Range<usize>>,
}

type Visit<'a> = &'a mut dyn FnMut(&[u8], &[&str]) -> Result<()>;

impl Arrivals for Vec<u64> {
    fn count(&self) -> u64 {
        self.len() as u64
    }

    fn in_order(&self, visit: &mut dyn FnMut(&[u64])) -> Result<()> {
        visit(self);
        Ok(())
    }
}

impl Router {
    pub fn schema() -> Schema {
        super::EXPERIMENT.schema()
    }

    pub fn new(case: &mut Case, context: &Context<'_>) -> Result<Self> {
        let cluster = Cluster::of(case, context)?;
        let bytes = cluster.scheme.memory(&cluster.servers, cluster.copies);
        if bytes > context.budget {
            let (bytes, budget) = (text::bytes(bytes), text::bytes(context.budget));
            let message = format!("the scheme needs {bytes}, and the memory budget is {budget}");
            return Err(case.reject(LISTS, message).help("raise --memory, or lower the weights"));
        }
        let servers = cluster.for_trial(&cluster.servers, TrialSeed::new(case.required(&SEED), 0));
        Ok(Self { listing: Listing::as_written(case, context)?, cluster, servers })
    }

    pub fn warnings(&self) -> &[String] {
        &self.cluster.warnings
    }

    /// Calls `visit` with each key that is not empty and its servers, the first copy first.
    pub fn for_each_key(&self, visit: Visit<'_>) -> Result<()> {
        let streams = !self.cluster.scheme.sees_all_keys();
        let placement = streams.then(|| self.build(&Vec::new())).transpose()?;
        let mut waiting = Waiting::default();
        let read = self.listing.for_each_key(|key| {
            if !key.is_empty() {
                waiting.spans.push(waiting.bytes.len()..waiting.bytes.len() + key.len());
                waiting.bytes.extend_from_slice(key);
            }
            match &placement {
                Some(placement) if waiting.spans.len() == BATCH => {
                    self.answer(&**placement, &std::mem::take(&mut waiting), &[], visit)
                }
                _ => Ok(()),
            }
        });
        if let Some(placement) = placement {
            return self.answer(&*placement, &waiting, &[], visit).and(read);
        }
        read?;
        // A key that comes again takes no more room, and goes where it went before.
        let (mut distinct, keys) = (IndexSet::new(), waiting.spans.iter());
        let numbers = keys.map(|span| distinct.insert_full(&waiting.bytes[span.clone()]).0 as u64);
        let numbers: Vec<u64> = numbers.collect();
        let digests = distinct.iter().map(|key| self.cluster.hash.one(key)).collect();
        self.answer(&*self.build(&digests)?, &waiting, &numbers, visit)
    }

    fn build(&self, keys: &Vec<u64>) -> Result<Box<dyn Placement>> {
        let Cluster { scheme, hash, copies, .. } = &self.cluster;
        scheme.build(&BuildParams {
            servers: &self.servers,
            earlier: None,
            hash: *hash,
            copies: *copies,
            keys,
        })
    }

    fn answer(
        &self,
        placement: &dyn Placement,
        Waiting { bytes, spans }: &Waiting,
        numbers: &[u64],
        visit: Visit<'_>,
    ) -> Result<()> {
        let (mut buffer, copies) = (BatchBuffer::default(), self.cluster.copies);
        let all = Indices::Run(0..spans.len() as u64);
        let keys = buffer.borrow(bytes, all, |index| spans[index as usize].clone());
        let (mut digests, mut owners) = (vec![0; keys.len()], vec![0; keys.len() * copies]);
        placement.route(
            self.cluster.hash.batch(keys, &mut digests),
            Indices::Listed(numbers),
            &mut owners,
        );
        let names: Vec<&str> =
            owners.iter().map(|&owner| &*self.servers[owner as usize].name).collect();
        keys.iter().zip(names.chunks(copies)).try_for_each(|(key, names)| visit(key, names))
    }
}
