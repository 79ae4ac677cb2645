/** A script's input: what its step passes, and the keys that only its annotation has. */
type __Arrived<Passed, Declared> = 0 extends 1 & Passed
  ? Declared
  : unknown extends Declared
    ? Passed
    : Passed extends (infer Item)[]
      ? [Declared] extends [readonly (infer Other)[]]
        ? __Arrived<Item, Other>[]
        : Passed
      : Passed extends object
        ? string extends keyof Declared
          ? Passed & Record<string, any>
          : {
              [Key in keyof (Passed & Omit<Declared, keyof Passed>)]: Key extends keyof Passed
                ? __Arrived<Passed[Key], Key extends keyof Declared ? Declared[Key] : unknown>
                : Declared[Key & keyof Declared];
            }
        : [Declared] extends [Passed]
          ? Declared
          : Passed;
