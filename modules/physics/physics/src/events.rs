//! Turning what touches in each step into events: what began, what stays and what ended.

use std::collections::BTreeMap;

use bytemuck::Zeroable;
use mortise_sdk::EventLog;
use mortise_sdk::physics::Event;
use mortise_sdk::physics::backend::{Body, Hit, Touch};

use crate::scene::Scene;

/// How many ticks at the limit the log keeps, for a reader who looks once a frame.
const TICKS_KEPT: usize = 8;

/// Two numbers, which give the order, and their entities, which tell a number's old holder from its new one.
type Pair = ([u32; 2], [u64; 2]);

pub struct Events {
    pub log: EventLog<Event>,
    limit: usize,
    pub dropped: u64,
    /// Each with its latest event.
    pub contacts: BTreeMap<Pair, Event>,
    pub inside: BTreeMap<Pair, Event>,
    /// This tick's.
    pending: Vec<Event>,
}

impl Events {
    pub fn new(epoch: u32, limit: usize) -> Self {
        let log = EventLog::new(epoch, limit.saturating_mul(TICKS_KEPT));
        Self { log, limit, dropped: 0, contacts: BTreeMap::new(), inside: BTreeMap::new(), pending: Vec::new() }
    }

    /// Starts over for another session.
    pub fn clear(&mut self) {
        self.log.reset();
        (self.dropped, self.contacts, self.inside, self.pending) = Default::default();
    }

    /// Notes an event of one body or joint each.
    pub fn note(&mut self, scene: &Scene, kind: u32, mut numbers: Vec<u32>) {
        numbers.sort_unstable();
        self.pending.extend(numbers.into_iter().map(|number| {
            let entities = [scene.live[number as usize].entity, 0];
            Event { kind, entities, colliders: entities, point: scene.place_of(number).position, ..Event::zeroed() }
        }));
    }

    /// Takes a step's touches, in any order. Those that name no body of the scene are passed over.
    pub fn touch(&mut self, scene: &Scene, touches: &mut [Touch]) {
        for touch in touches.iter_mut().filter(|touch| touch.bodies[0] > touch.bodies[1]) {
            touch.bodies.reverse();
            touch.parts.reverse();
            touch.normal = -touch.normal;
        }
        // A total order, so that even the sum of a pair's impulses is the same in every run.
        touches.sort_unstable_by(|one, other| {
            let bits = bytemuck::bytes_of::<Touch>;
            (one.bodies.cmp(&other.bodies))
                .then(other.impulse.total_cmp(&one.impulse))
                .then_with(|| bits(one).cmp(bits(other)))
        });
        let mut now = BTreeMap::new();
        for pair in touches.chunk_by(|one, other| one.bodies == other.bodies) {
            let Touch { bodies, parts, point, normal, .. } = pair[0];
            let [Some(first), Some(second)] = [0, 1].map(|side| scene.named(bodies[side], parts[side])) else {
                continue;
            };
            let (entities, colliders) = ([first.0, second.0], [first.1, second.1]);
            let impulse = pair.iter().map(|touch| touch.impulse).sum();
            now.insert((bodies, entities), Event { entities, colliders, impulse, point, normal, ..Event::zeroed() });
        }

        // The overlay has every body report, and the game should not be able to tell.
        let is_asked_for = |(bodies, entities): &Pair| {
            let asks = |side: usize| {
                let solid = scene.nodes[bodies[side] as usize].solid.as_ref();
                solid.is_some_and(|solid| solid.row.has(Body::REPORTS))
                    && scene.live[bodies[side] as usize].entity == entities[side]
            };
            asks(0) || asks(1)
        };
        now.retain(|pair, _| is_asked_for(pair));
        let is_active = |(bodies, _): &Pair| bodies.iter().any(|body| scene.live[*body as usize].awake_at != 0);
        let exists = |(bodies, entities): &Pair| {
            (0..2).all(|side| scene.named(bodies[side], 0).is_some_and(|(entity, _)| entity == entities[side]))
        };
        // Sleeping bodies go on touching, though no backend says so.
        let has_ended = |pair: &Pair, _: &mut Event| {
            !now.contains_key(pair) && (is_active(pair) || !exists(pair) || !is_asked_for(pair))
        };
        let ended = self.contacts.extract_if(.., has_ended);
        self.pending.extend(ended.map(|(_, event)| Event { kind: Event::CONTACT_END, impulse: 0.0, ..event }));
        for (pair, event) in now {
            match self.contacts.insert(pair, event) {
                None => self.pending.push(Event { kind: Event::CONTACT_BEGIN, ..event }),
                Some(_) if is_active(&pair) => self.pending.push(Event { kind: Event::CONTACT_STAY, ..event }),
                Some(_) => {}
            }
        }
    }

    /// Takes all that is inside a trigger now, as each trigger's number and a hit.
    pub fn overlap(&mut self, scene: &Scene, mut hits: Vec<(u32, Hit)>) {
        hits.sort_by_key(|(trigger, hit)| (*trigger, hit.body, std::cmp::Reverse(hit.part)));
        let found = hits.into_iter().filter_map(|(trigger, Hit { body, part, point, normal, .. })| {
            let (own, (entity, collider)) = (scene.live[trigger as usize].entity, scene.named(body, part)?);
            let event = Event {
                entities: [own, entity],
                colliders: [own, collider],
                point,
                normal: -normal,
                ..Event::zeroed()
            };
            (scene.body_of(trigger) != body).then_some((([trigger, body], event.entities), event))
        });
        let now: BTreeMap<Pair, Event> = found.collect();
        for (kind, has, lacks) in
            [(Event::TRIGGER_EXIT, &self.inside, &now), (Event::TRIGGER_ENTER, &now, &self.inside)]
        {
            let changed = has.iter().filter(|(pair, _)| !lacks.contains_key(pair));
            self.pending.extend(changed.map(|(_, event)| Event { kind, ..*event }));
        }
        self.inside = now;
    }

    /// Logs the tick's events. Past the limit, the kinds that matter least are dropped first.
    pub fn publish(&mut self, tick: u64) {
        self.pending.sort_by_key(|event| event.kind);
        self.dropped += self.pending.len().saturating_sub(self.limit) as u64;
        self.pending.drain(..).take(self.limit).for_each(|event| self.log.push(Event { tick, ..event }));
    }

    pub fn touching(&self, entity: u64) -> Vec<u64> {
        let inside = self.inside.keys().filter(|(_, [trigger, _])| *trigger == entity).map(|(_, [_, body])| *body);
        let met = self.contacts.keys().filter(|(_, pair)| pair.contains(&entity));
        inside.chain(met.map(|&(_, [one, other])| if one == entity { other } else { one })).collect()
    }
}

impl Scene {
    /// The entities of a body and of one of its parts, as a backend numbers them.
    #[inline]
    pub fn named(&self, body: u32, part: u32) -> Option<(u64, u64)> {
        let piece = self.nodes.get(body as usize)?.solid.as_ref()?.pieces.get(part as usize)?;
        Some((self.live[body as usize].entity, piece.entity))
    }
}
